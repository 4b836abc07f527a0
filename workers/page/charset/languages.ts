// What text in each legacy encoding tends to hold. The letters of a language are listed from most to least used.

export interface Language {
  /** Top-level domains and `lang` values that point to it. */
  readonly tags: readonly string[];
  /** Its encodings, each with how unlikely it is on the web, in bits. */
  readonly encodings: Readonly<Record<string, number>>;
  /** `latin`: accented letters among ASCII ones. `alphabet`: words with no ASCII. `cjk`: two bytes a character. */
  readonly script: 'latin' | 'alphabet' | 'cjk';
  readonly letters: string;
  /** Where a character set keeps its everyday characters: an encoding, and the first and last lead byte. */
  readonly everyday?: readonly [encoding: string, first: number, last: number];
}

const WESTERN = { 'windows-1252': 0 };
const CENTRAL = { 'windows-1250': 5, 'iso-8859-2': 5.5 };

const language = (
  script: Language['script'],
  tags: string,
  encodings: Language['encodings'],
  letters: string,
  everyday?: Language['everyday'],
): Language => ({
  script,
  tags: tags.split(' '),
  encodings,
  letters,
  everyday,
});

const HAN_IN_BOTH =
  '的一是不了在人有我他中大上到和地也子道出而要就下得可你年生自那能着之去行所然家事成方多法如都同起看定天分好小部其些主理心她本前但因只想' +
  '日者意力它把十民第公此已工使情明性知全三又正外高由很最重物手向文相被利二等或新己制身果加西月合回特代信表化老世位次度任常先海通教原' +
  '提立及比解水名真走各入口平活更打女四神何安少才反受目太量再感建做接必件市期直命山金指克保至形便空治展科司基眼非白界光放即像且思王完' +
  '式色路南品住告求程北死交取格望共清今切院候步改收根造言持每快往元士失近存台具首京州江河城省村店商息服系料功技首索搜登版用以作家品迎' +
  '您站介司章友育美容房活食花茶酒包游件格片目列享';
const SIMPLIFIED =
  '这个们来为国说时于会后对里过发种经么学现当没动面还进样开从实军无与长机关点业将两间问并战头体见产话内给门儿东声员论处义几认条气题尔' +
  '别变总电数报结务场计管资许统区队决马书则听却达强难权设记类据边张该规万觉术领确传师观让识带导运风联济亲办证转远单网页闻欢简测试录图视' +
  '频价购买车热线专络标华广乐软载务询码';
const TRADITIONAL =
  '這個們來為國說時於會後對裡過發種經麼學現當沒動面還進樣開從實軍無與長機關點業將兩間問並戰頭體見產話內給門兒東聲員論處義幾認條氣題爾' +
  '別變總電數報結務場計管資許統區隊決馬書則聽卻達強難權設記類據邊張該規萬覺術領確傳師觀讓識帶導運風聯濟親辦證轉遠單網頁聞歡繁測試錄圖視' +
  '頻價購買車熱線專絡標華廣樂軟載訊詢碼灣臺港';
const KANJI =
  '日本人大年一国中会出者時見行社事上生分自方後前間合業場学入手地内東京子月定用発的作高長新部同今理動対金実体目全気力通情報最明下表関家' +
  '度開法語文化主意現物性品問題連話書使設要知記数教市外成名代小電利料相機能検索商案特集覧概紹介着更録写真画像世界私何食店駅県区町阪天管';
const HANGUL =
  '이다의는에을하고가지로한기서은사를리자도시대수인어정있일적으해나아구들보부것제상전게그스주라과만장국소성동원우니거화여마내위문요신용' +
  '경비개공연계모관중생유학와치무방미세회트않선오조할없면되었했습합입실드터행발물분러야간안말결재등업식진체운명영법민저통후작때당심호르' +
  '바데된현파단각및환녕글홈페판검색목록새뉴품매크프메설버템본음울키패산교온람차년월';

// prettier-ignore
export const LANGUAGES: readonly Language[] = [
  language('latin', 'en fr', WESTERN, 'éèàêçôîûùâëïœ'),
  language('latin', 'de at', WESTERN, 'üäößé'),
  language('latin', 'es mx', WESTERN, 'óíáéñúü'),
  language('latin', 'pt br', WESTERN, 'ãçéáíóêõúàâô'),
  language('latin', 'it ca nl', WESTERN, 'èàéóòùíìçëïú'),
  language('latin', 'sv se fi', WESTERN, 'äöåé'),
  language('latin', 'da dk no nb', WESTERN, 'åøæé'),
  language('latin', 'is', { 'windows-1252': 6 }, 'ðáíþóæöúéý'),
  language('latin', 'pl', CENTRAL, 'łęążóśćńź'),
  language('latin', 'cs cz sk', CENTRAL, 'íáéěýřžčšůúňťľôäďó'),
  language('latin', 'hu', CENTRAL, 'áéóöőíüúű'),
  language('latin', 'hr sl si', CENTRAL, 'čšžćđ'),
  language('latin', 'ro', CENTRAL, 'ăţîşâ'),
  language('latin', 'tr', { 'windows-1254': 5 }, 'ıüşçğöİâ'),
  language('latin', 'lt lv', { 'windows-1257': 9 }, 'āšėēīųžąįūčņęļķģ'),
  language('alphabet', 'ru bg by', { 'windows-1251': 2, 'koi8-r': 6, ibm866: 10, 'iso-8859-5': 10 }, 'оеаинтсрвлкмдпуяыьгзбчйхжшюцщэфъё'),
  language('alphabet', 'uk ua', { 'windows-1251': 4, 'koi8-u': 9 }, 'оаніивтерскулдмпязьбгчйхцжюшєїщфґ'),
  language('alphabet', 'el gr', { 'windows-1253': 7, 'iso-8859-7': 7.5 }, 'αοτιενρσηκπυμςλίόάέδγήωχθύφβώξζψϊ'),
  language('alphabet', 'he il', { 'windows-1255': 8 }, 'יוהלמארתבשנעםדקחכפסןגטצזךףץ'),
  language('alphabet', 'ar fa ir sa eg', { 'windows-1256': 7 }, 'اليمونرتبةدعسهفكقأحجشطصىخإزضذثغئءظآپکگچؤژ'),
  language('alphabet', 'th', { 'windows-874': 8 }, 'านรอกเง่มยว้ัลดีทิตสะบปคหแพขจไชใืุำ็ูโ์ถึผซศณธษญภฟฉฐ๊ฝๆฮ'),
  language('cjk', 'zh zh-cn zh-hans cn', { gbk: 1 }, HAN_IN_BOTH + SIMPLIFIED, ['gbk', 0xb0, 0xd7]),
  language('cjk', 'zh-tw zh-hk zh-hant tw hk', { big5: 3 }, HAN_IN_BOTH + TRADITIONAL, ['big5', 0xa4, 0xc5]),
  language('cjk', 'ja jp', { shift_jis: 2, 'euc-jp': 4 }, KANJI, ['euc-jp', 0xb0, 0xcf]),
  language('cjk', 'ko kr', { 'euc-kr': 3 }, HANGUL, ['euc-kr', 0xb0, 0xc8]),
];
