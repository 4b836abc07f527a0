// The markup of challenge, captcha and waiting-room products. Most of them also put a script into every real page of
// a site, so each pattern is something that only the page that stands in has.
import type { BarePage } from './bare-page.js';

const PRODUCTS: readonly (readonly [RegExp, string])[] = [
  [/_cf_chl_opt|cf-browser-verification|\/orchestrate\/(?:chl_page|managed|jsch|captcha)\//g, 'a Cloudflare challenge'],
  [/id=["']cf-error-details/g, 'a Cloudflare error page'],
  [/window\.gokuProps|AwsWafIntegration\.checkForceRefresh/g, 'an AWS WAF challenge'],
  [/sec-if-cpt-container|\/_sec\/cp_challenge\/|\/_sec\/verify\?provider=|[?&]bm-verify=/g, 'an Akamai challenge'],
  [/_Incapsula_Resource\?(?:CWUDNSAI|SWUDNSAI)|distil_r_captcha|distilIdentificationBlock/g, 'an Imperva challenge'],
  [/captcha-delivery\.com\/(?:[ci]\.js|captcha\/|interstitial\/)/g, 'a DataDome challenge'],
  [/id=["']px-captcha|captcha\.px-c(?:dn|loud)\.net/g, 'a HUMAN (PerimeterX) challenge'],
  [/\/ips\.js\?(?:KP_UIDz|[\w-]+=[^"']*x-kpsdk)/g, 'a Kasada challenge'],
  [/sucuri_cloudproxy_js/g, 'a Sucuri challenge'],
  [/\/\.well-known\/ddos-guard\/js-challenge|id=["']ddg-(?:captcha|l10n-title)/g, 'a DDoS-Guard challenge'],
  [/\/\.well-known\/sgcaptcha\//g, 'a SiteGround challenge'],
  [/id=["']anubis_challenge/g, 'an Anubis challenge'],
  [/\/_fs-ch-\w+\/(?:assets\/styles\.css|script\.js)/g, 'a Fastly challenge'],
  [/\/\.well-known\/vercel\/security\//g, 'a Vercel challenge'],
  [/\/\.azwaf\/(?:jsc|captcha)\//g, 'an Azure WAF challenge'],
  [/\/__qrator\/qauth/g, 'a Qrator challenge'],
  [/window\.rbzns/g, 'a Reblaze challenge'],
  [/id=["']wsidchk-form/g, 'an Imunify360 challenge'],
  [/slowAES\.decrypt\(/g, 'a cookie challenge'],
  [/captcha\.perfdrive\.com/g, 'a Radware challenge'],
  [/\/errors\/validateCaptcha|action=["']\/checkcaptcha/g, 'a captcha'],
  [
    /id=["']queue-it_log|queueViewModel|document\.location\.href = decodeURIComponent\('%2F%3Fc%3D/g,
    'a Queue-it waiting room',
  ],
];

/** One pass tells that a page has none of them. */
const ANY_PRODUCT = new RegExp(PRODUCTS.map(([{ source }]) => source).join('|'), 'g');

/** The widget, and not the script, which sites load everywhere. */
const CAPTCHA =
  /class=["']?(?:[\w-]+ ){0,8}(?:g-recaptcha|h-captcha|cf-turnstile|frc-captcha|smart-captcha|geetest_holder)["' >]|<altcha-widget/g;
/** More than this beside a captcha is content. */
const CAPTCHA_PAGE = { text: 500, links: 4 };

export function productSign(page: BarePage): string | undefined {
  if (page.hasMarkup(ANY_PRODUCT)) return PRODUCTS.find(([pattern]) => page.hasMarkup(pattern))?.[1];
  const isAlone = page.fields === 0 && page.text.length <= CAPTCHA_PAGE.text && page.links <= CAPTCHA_PAGE.links;
  return isAlone && page.hasMarkup(CAPTCHA) ? 'a page with nothing but a captcha' : undefined;
}
