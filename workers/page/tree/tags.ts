// What the HTML standard's tree construction says about each tag name.

/** Stops the search for the element that an ordinary end tag closes. */
export const SPECIAL = 1 << 0;
/** Hides the elements opened before it from most end tags. */
export const SCOPE = 1 << 1;
/** A browser reopens it when something else closes it. */
export const FORMATTING = 1 << 2;
/** Formatting does not leak out of it. */
export const MARKER = 1 << 3;
/** Holds only other parts of a table; anything else is moved out in front. */
export const TABLE_FRAME = 1 << 4;
/** Allowed before the body begins. */
export const HEAD_CONTENT = 1 << 5;
/** Ends the SVG or MathML that it appears in. */
export const LEAVES_FOREIGN = 1 << 6;
export const VOID = 1 << 7;
/** Its content is text in which entities are not decoded. */
export const RAW_TEXT = 1 << 8;
export const CLOSES_PARAGRAPH = 1 << 9;
export const HEADING = 1 << 10;
export const FORM_CONTROL = 1 << 11;
/** A line break right after its start tag is dropped. */
export const SKIPS_NEWLINE = 1 << 12;
/** Any part of a table but `table` itself. */
export const TABLE_PART = 1 << 13;
/** Its start tag has a rule of its own. */
export const OWN_RULE = 1 << 14;

export interface Tag {
  readonly name: string;
  readonly traits: number;
}

const HEADINGS = 'h1 h2 h3 h4 h5 h6';
const TABLE_PARTS = 'caption col colgroup tbody td tfoot th thead tr';
const BLOCKS = `address article aside blockquote center dd details dir div dl dt fieldset figcaption figure footer form
  header hgroup hr li listing main menu nav ol p pre section summary ul xmp ${HEADINGS}`;
const VOIDS = 'area base basefont bgsound br col embed frame hr img input keygen link meta param source track wbr';
const RAW = 'iframe noembed noframes noscript plaintext script style xmp';
const MARKERS = 'applet caption marquee object td template th';

const NAMES: readonly (readonly [trait: number, names: string])[] = [
  [
    SPECIAL,
    `${BLOCKS} ${VOIDS} ${RAW} ${MARKERS} ${TABLE_PARTS} body button frameset head html select table textarea title`,
  ],
  [SCOPE, `${MARKERS} html table`],
  [FORMATTING, 'a b big code em font i nobr s small strike strong tt u'],
  [MARKER, MARKERS],
  [TABLE_FRAME, 'colgroup table tbody tfoot thead tr'],
  [HEAD_CONTENT, 'base basefont bgsound link meta noframes noscript script style template title'],
  [
    LEAVES_FOREIGN,
    `b big blockquote body br center code dd div dl dt em embed font head hr i img li listing menu meta nobr ol p pre
    ruby s small span strike strong sub sup table tt u ul var ${HEADINGS}`,
  ],
  [VOID, VOIDS],
  [RAW_TEXT, RAW],
  [CLOSES_PARAGRAPH, `${BLOCKS} dialog search`],
  [HEADING, HEADINGS],
  [FORM_CONTROL, 'button input select textarea'],
  [SKIPS_NEWLINE, 'listing pre textarea'],
  [TABLE_PART, TABLE_PARTS],
  [
    OWN_RULE,
    'a body button dd dt form frame frameset head html image li nobr optgroup option plaintext rb rp rt rtc table',
  ],
  // Common names of other elements and of attributes, so that they are interned too.
  [0, 'abbr alt cite class href id kbd label lang name path rel role src svg time type value'],
];

/** V8 keeps one copy of each property name, and tells two of them apart by address alone. */
export function intern(name: string): string {
  return Object.keys({ [name]: true })[0]!;
}

const TAGS = new Map<string, Tag>();
for (const [trait, names] of NAMES) {
  for (const name of names.split(/\s+/))
    TAGS.set(name, { name: intern(name), traits: (TAGS.get(name)?.traits ?? 0) | trait });
}

/** The known names as a trie, with a row of 128 codes for each node. Node 0 is the dead end and node 1 the root. */
const TAG_AT_NODE: (Tag | undefined)[] = [undefined, undefined];
const TRIE = new Uint16Array(128 * ([...TAGS.keys()].join('').length + 2));
for (const [name, tag] of TAGS) {
  let node = 1;
  for (const code of Buffer.from(name)) node = TRIE[node * 128 + code] ||= TAG_AT_NODE.push(undefined) - 1;
  TAG_AT_NODE[node] = tag;
}

/** Finds a known name in lower case while it is being read, one character at a time. */
export const NAME_START = 1;
export const nameAfter = (node: number, code: number): number => (code < 128 ? TRIE[node * 128 + code]! : 0);
export const knownTag = (node: number): Tag | undefined => TAG_AT_NODE[node];

/** Only ASCII letters fold in the names of HTML. */
export function foldName(name: string): string {
  return /[A-Z]/.test(name) ? name.replace(/[A-Z]+/g, (letters) => letters.toLowerCase()) : name;
}

export function tagNamed(written: string): Tag {
  const known = TAGS.get(written);
  if (known) return known;
  const name = foldName(written);
  return TAGS.get(name) ?? { name, traits: 0 };
}

/** V8 copies a slice up to this long. A longer one would keep its whole page alive. */
const LONGEST_RECENT = 12;
const RECENT_SLOTS = 1024;
const recent = new Array<{ written: string; tag: Tag } | undefined>(RECENT_SLOTS).fill(undefined);

/** `tagNamed` for a name in the source, of a tag or an attribute. One seen lately is found with no string made. */
export function tagAt(source: string, start: number, end: number): Tag {
  const length = end - start;
  const slot = (source.charCodeAt(start) * 131 + source.charCodeAt(end - 1) * 17 + length * 53) & (RECENT_SLOTS - 1);
  const seen = recent[slot];
  if (seen?.written.length === length) {
    let same = 0;
    while (same < length && seen.written.charCodeAt(same) === source.charCodeAt(start + same)) same++;
    if (same === length) return seen.tag;
  }
  const written = source.slice(start, end);
  const tag = tagNamed(written);
  if (length <= LONGEST_RECENT) recent[slot] = { written, tag };
  return tag;
}
