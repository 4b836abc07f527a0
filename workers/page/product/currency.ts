// The signs and words for money, and the currency that each stands for.
const CODES = new Set(Intl.supportedValuesOf('currency'));
/** These codes are English words too, and seldom money on a page. */
const WORDS =
  /^(?:ALL|TOP|CUP|PEN|MAD|GEL|MOP|SOS|BOB|AMD|BAM|ERN|LSL|SSP|STD|SVC|SCR|DEM|MRO|ESP|ADP|ECS|ARM|LTL|CSD|ATS|ISO|XXX)$/;

const table = (rows: string): ReadonlyMap<string, string> =>
  new Map(
    rows.split(/[;\n]/).flatMap((row) => {
      const [value, ...keys] = row.trim().split(' ');
      return keys.map((key) => [key, value!] as const);
    }),
  );

const SIGNS =
  table(`EUR € Euro euro euros Eur; GBP £; USD US$ U$S; CAD C$ CA$ CDN$; AUD A$ AU$; NZD NZ$; HKD HK$; SGD S$; TWD NT$
  MXN MX$; BRL R$; JPY 円; KRW ₩ 원; INR ₹; RUB ₽; UAH ₴ грн; KZT ₸ тг тенге; PLN zł; CZK Kč; HUF Ft; RON lei Lei; BGN лв; TRY ₺ TL
  ILS ₪; THB ฿ บาท; VND ₫ đ; IDR Rp; MYR RM; PHP ₱; NGN ₦; PEN S/; GEL ₾; AZN ₼; AMD ֏; BDT ৳; RSD дин din; BAM KM; CHF Fr SFr
  SAR ر.س; AED د.إ; KWD د.ك; QAR ر.ق; EGP ج.م; BYN б.р; KES KSh`);
/** Several countries use each of these. */
const SHARED_SIGNS = new Map([
  ['$', table('USD US EC; CAD CA; AUD AU; NZD NZ; MXN MX; ARS AR; CLP CL; COP CO; UYU UY; SGD SG; HKD HK; TWD TW')],
  ...['kr', 'Kr', ':-'].map((sign) => [sign, table('SEK SE; NOK NO; DKK DK; ISK IS')] as const),
  ...['¥', '￥', '元'].map((sign) => [sign, table('JPY JP; CNY CN; TWD TW')] as const),
  ...['Rs', '₨'].map((sign) => [sign, table('INR IN; PKR PK; LKR LK; NPR NP')] as const),
  ...['руб', 'р'].map((sign) => [sign, table('RUB RU; BYN BY')] as const),
  ...['ريال', 'ریال'].map((sign) => [sign, table('SAR SA; QAR QA; OMR OM; IRR IR')] as const),
  ['R', table('ZAR ZA')],
  ['تومان', table('')],
]);

/** The source of a pattern for any sign or code. */
export const CURRENCY = [
  ...[...SIGNS.keys(), ...SHARED_SIGNS.keys()]
    .sort((a, b) => b.length - a.length)
    .map((sign) => sign.replace('.', '\\.').replace('$', ' ?\\$').replace(/^ \?/, '')),
  ...[...CODES].filter((code) => !WORDS.test(code)),
  String.raw`\p{Sc}`,
].join('|');

/** The code for a code or a sign that only one currency has. */
export function currencyCode(written: string | undefined): string | undefined {
  const sign = written?.replaceAll(' ', '') ?? '';
  return SIGNS.get(sign) ?? (CODES.has(sign.toUpperCase()) ? sign.toUpperCase() : undefined);
}

/** The country of an address such as `shop.example.ca`, or else of a language. Plain English or Spanish names none. */
export function countryOf(url: string, language: string | undefined): string | undefined {
  const ending = /\.(?!co$|io$|ai$|me$|tv$|eu$)([a-z]{2})$/.exec(URL.parse(url)?.hostname ?? '')?.[1];
  if (ending || !language) return ending?.toUpperCase();
  const locale = new Intl.Locale(language);
  return /^(?:en|es|ar)$/.test(locale.language) ? locale.region : locale.maximize().region;
}

export const currencyOf = (sign: string, country: string | undefined): string | undefined =>
  currencyCode(sign) ?? SHARED_SIGNS.get(sign)?.get(country ?? '');

/** Whether an amount with this sign can be in that currency. */
export function mayStandFor(sign: string, currency: string): boolean {
  // There are more dollars, pesos and pounds than the tables name.
  if (sign === '$') return !/^(?:EUR|GBP|JPY|INR|CHF)$/.test(currency);
  if (sign === '£') return currency.endsWith('P');
  const meanings = [...(SHARED_SIGNS.get(sign)?.values() ?? [currencyCode(sign) ?? currency])];
  return meanings.length === 0 || meanings.includes(currency);
}

export const hasThreeDecimals = (currency: string | undefined): boolean =>
  /^(?:BHD|JOD|KWD|LYD|OMR|TND)$/.test(currency ?? '');
