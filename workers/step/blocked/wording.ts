// What pages that stand in for others call themselves. A phrase must be a whole clause, so "Access denied" counts and
// "Why you see Access denied" doesn't. Accents and case are left out on both sides.
import type { BarePage } from './bare-page.js';

const DENIED = [
  '(?:error )?(?:40[13] )?(?:access|permission|request) (?:to this (?:page|site|website) )?(?:is |was |has been )?(?:temporarily )?(?:denied|blocked|forbidden|rejected|restricted|unsuccessful)',
  '403 forbidden|the requested url was rejected|(?:you have|youve|your (?:ip|ip address|request|access) has) been (?:temporarily )?(?:blocked|banned)',
  'your access to this site has been limited|the request could not be satisfied|unusual (?:traffic|activity) detected',
  'zugriff (?:verweigert|gesperrt)|acces (?:refuse|interdit|bloque|interzis)|acceso (?:denegado|bloqueado)|acesso (?:negado|bloqueado)|accesso negato',
  'toegang geweigerd|(?:odmowa|brak) dostepu|dostep zabroniony|pristup (?:odepren|zamietnuty)|hozzaferes megtagadva|erisim (?:engellendi|reddedildi)',
  'atkomst nekad|adgang nægtet|tilgang nektet|paasy (?:estetty|evatty)|akses ditolak|truy cap bi tu choi',
  'доступ (?:запрещен|ограничен|заборонено|заблокирован)|δεν επιτρεπεται η προσβαση|تم رفض الوصول|الوصول مرفوض|הגישה נדחתה|การเข้าถึงถูกปฏิเสธ',
  '访问被拒绝|拒绝访问|禁止访问|访问受限|存取被拒|拒絕存取|アクセスが(?:拒否|制限)されました|アクセス拒否|접근이 (?:거부|차단)되었습니다|액세스가 거부되었습니다',
];

const TOO_MANY = [
  '(?:error )?(?:429 )?too many (?:requests|connections)|rate limit (?:exceeded|reached)|you (?:are being|have been) rate limited|bandwidth limit exceeded',
  'zu viele anfragen|trop de (?:requetes|demandes)|demasiadas (?:solicitudes|peticiones)|muitas (?:solicitacoes|requisicoes)|troppe richieste',
  'te veel (?:verzoeken|aanvragen)|zbyt wiele (?:zadan|zapytan)|cok fazla istek|слишком много запросов|забагато запитів',
  '(?:请求|访问)过于频繁|请求过多|リクエストが多すぎます|アクセスが集中しています|요청이 너무 많습니다',
];

const CHALLENGE = [
  'checking your browser(?: before .{1,60})?|(?:please )?(?:verify|verifying|confirm|prove) (?:that )?(?:you are|youre) (?:a )?(?:human|not a (?:ro)?bot)',
  'are you a (?:robot|human)|making sure youre not a bot|pardon our interruption|(?:human|bot) verification|robot check|just a moment',
  '(?:please )?enable javascript and cookies to continue|you are (?:now )?in (?:line|the queue|a queue|the waiting room)',
  'nur einen moment|sind sie ein (?:mensch|roboter)|sie (?:sind|befinden sich) in der warteschlange|verification de votre navigateur|vous etes dans la file dattente',
  'проверка браузера|вы не робот|人机验证|安全验证|正在检查您的浏览器',
];

const DOWN = [
  '(?:(?:this |the |our )?(?:web)?site |we |were )?(?:is |are )?(?:currently |temporarily |briefly )?(?:under|undergoing|down for|closed for|offline for|unavailable for) (?:scheduled |planned )?maintenance',
  'maintenance (?:mode(?: is on)?|in progress)|(?:well|we will) be (?:right back|back soon|back shortly)|(?:be )?back (?:soon|shortly)',
  '(?:503 )?(?:(?:the )?(?:service|site|website|server) (?:is )?(?:temporarily |currently )?|temporarily )unavailable|server (?:is )?(?:too )?busy',
  '(?:500 )?internal server error|(?:502 )?bad gateway|(?:504 )?gateway time ?out|(?:this )?account (?:has been )?suspended',
  'database (?:connection )?error|error establishing a (?:database|redis) connection|(?:could not|unable to|cannot|cant) connect to (?:the )?(?:database|mysql)(?: server)?',
  'there has been a critical error on (?:this|your) website|the website encountered an unexpected error',
  'wartungsmodus|wegen wartungsarbeiten .{1,60}|wir sind (?:bald|gleich) (?:wieder da|zuruck)|datenbankfehler|fehler beim aufbau einer datenbankverbindung|dienst nicht verfugbar',
  '(?:site )?en (?:cours de )?maintenance|maintenance en cours|service (?:temporairement )?indisponible|erreur (?:lors )?de (?:la )?connexion a la base de donnees',
  '(?:sitio |estamos )?en mantenimiento|servicio no disponible|error al establecer una conexion con la base de datos|(?:site |estamos )?em manutencao|servico indisponivel',
  '(?:sito )?in manutenzione|servizio non disponibile|(?:site |website )?in onderhoud|onderhoudsmodus|przerwa techniczna|probiha udrzba|site bakimda|sedang dalam pemeliharaan|đang bao tri',
  '(?:ведутся |идут )?технические работы|сайт (?:временно недоступен|на (?:техническом )?обслуживании)|ошибка (?:установки )?соединения с базой данных|технічні роботи|الموقع تحت الصيانة',
  '(?:网站|系统)(?:正在)?维护中?|(?:網站|系統)維護中|数据库(?:连接)?错误|(?:ただいま|只今|現在)?メンテナンス中(?:です)?|データベース接続確立エラー|(?:서비스|시스템|서버) 점검 ?중(?:입니다)?',
];

/** Real pages have these names too, so they count only on a page that has nothing else to show. */
const AMBIGUOUS = [
  '(?:(?:site|scheduled) )?maintenance|forbidden|blocked|captcha|security check|waiting room|attention required|one moment|please wait',
  'wartung(?:sarbeiten)?|bitte warten|mantenimiento|un momento|manutencao|um momento|manutenzione|un instant|veuillez patienter|onderhoud|even geduld',
  'один момент|请稍候|しばらくお待ちください|잠시만 기다리십시오',
];

/** The most characters of text, and links, of a page that its wording can mark. */
const WORDED = { text: 800, links: 6 };
const NOTHING_ELSE = { text: 160, links: 0, entries: 1 };
/** A page that describes or sells something is about its title, whatever that says. */
const OWN_SUBJECT =
  /<article|itemprop=|og:type["'][^>]{0,20}(?:article|product)|"@type": ?"(?:\w*Article|Product)|class=["'][^"']{0,80}price/g;
const CLAUSE_END = /[|:!?,…·•–—。，！：｜()]|\.(?!\w)| - /;

const unaccented = (text: string): string =>
  /[^ -~]/.test(text) ? text.normalize('NFD').replace(/\p{M}/gu, '') : text;
const whole = (phrases: readonly string[]): RegExp => new RegExp(`^(?:${unaccented(phrases.join('|'))})$`);
const PLAIN = whole([...DENIED, ...TOO_MANY, ...CHALLENGE, ...DOWN]);
const VAGUE = whole(AMBIGUOUS);

const normalized = (clause: string): string =>
  unaccented(clause.toLowerCase())
    .replace(/['’]/g, '')
    .replaceAll('ı', 'i')
    .replace(/[\s¡¿-]+/g, ' ')
    .trim();

function clauseIn(texts: readonly string[], phrases: RegExp): string | undefined {
  const clause = texts.flatMap((text) => text.split(CLAUSE_END)).find((one) => phrases.test(normalized(one)));
  return clause && `a page that only says "${clause.trim()}"`;
}

/** For a short answer with no markup. Only its start counts, as a longer one may be a log or a list. */
export const textSign = (text: string): string | undefined =>
  text.length <= NOTHING_ELSE.text ? clauseIn(text.split(CLAUSE_END, 2), PLAIN) : undefined;

export function wordingSign(page: BarePage): string | undefined {
  const { headings, text, links, fields, entries, loadsScript } = page;
  if (text.length > WORDED.text || links > WORDED.links || fields > 0) return undefined;
  const showsNothingElse =
    text.length <= NOTHING_ELSE.text && links <= NOTHING_ELSE.links && entries <= NOTHING_ELSE.entries && !loadsScript;
  const sign =
    clauseIn(headings, PLAIN) ?? (showsNothingElse ? (textSign(text) ?? clauseIn(headings, VAGUE)) : undefined);
  return sign && !page.hasMarkup(OWN_SUBJECT) ? sign : undefined;
}
