// The HTML standard's tokenizer, cut down to finding tags in bytes. It builds no strings until it is asked for one.
// htmlparser2's takes longer to do nothing than a whole scan takes with this one, and misses the escapes of scripts.
import { LIMITS } from '../../../src/model/limits.js';

const [BANG, DOUBLE_QUOTE, QUOTE, DASH, SLASH, LESS, EQUALS, GREATER, QUESTION] = [
  0x21, 0x22, 0x27, 0x2d, 0x2f, 0x3c, 0x3d, 0x3e, 0x3f,
] as const;

const isSpace = (byte: number): boolean =>
  byte <= 32 && (byte === 32 || byte === 10 || byte === 9 || byte === 13 || byte === 12);
const isLetter = (byte: number): boolean => (byte | 32) >= 97 && (byte | 32) <= 122;
const endsName = (byte: number): boolean => byte <= GREATER && (byte === GREATER || byte === SLASH || isSpace(byte));
const opensMarkup = (byte: number): boolean => byte === SLASH || isLetter(byte) || byte === BANG || byte === QUESTION;
const mix = (hash: number, byte: number): number => Math.imul(hash ^ byte, 0x01000193);

const RAW_TEXT = ['script', 'style', 'title', 'textarea', 'xmp', 'iframe', 'noembed', 'noframes', 'plaintext'] as const;
const OTHERS = ['a', 'area', 'base', 'body', 'frame', 'img', 'math', 'meta', 'svg', 'template'] as const;

/** The names that a scan acts on. Every other one is `''`. */
export const TAG_NAMES = [...RAW_TEXT, ...OTHERS] as const;
export type TagName = (typeof TAG_NAMES)[number] | '';

const RAW_TEXT_ENDS = new Map<TagName, RegExp>(
  RAW_TEXT.map((name) => [name, new RegExp(`</${name}[\\t\\n\\f\\r />]`, 'gi')]),
);
const SCRIPT_MARKS = /<!(?=--)|-->|<\/?script[\t\n\f\r />]/gi;
const COMMENT_END = /--!?>/g;
const MOST_SPANS = 4 * LIMITS.tagAttributes.value;

// A trie of those names, with a row of 256 bytes for each node. Node 0 is the dead end and node 1 the root.
const NAME_AT: TagName[] = ['', ''];
const TRIE = new Uint8Array(256 * 128);
for (const name of TAG_NAMES) {
  let node = 1;
  for (const byte of Buffer.from(name)) {
    const edge = node * 256 + byte;
    node = TRIE[edge - 32] = TRIE[edge] ||= NAME_AT.push('') - 1;
  }
  NAME_AT[node] = name;
}

/** Steps from one start or end tag to the next. The bytes may be in any encoding that keeps ASCII as it is. */
export class TagCursor {
  /** The bytes as Latin-1, so that an offset means the same in both. All strings that the cursor gives are cut from it. */
  readonly source: string;
  name: TagName = '';
  closing = false;
  selfClosing = false;
  /** Whether `<![CDATA[` opens text, as it does in SVG and XHTML, or a comment. */
  allowsCdata = false;
  /** Gets each run of text that the cursor passes. `literal` text has no character references. */
  onText: ((start: number, end: number, literal: boolean) => void) | undefined = undefined;
  /** Just after the current tag. */
  position = 0;
  /** A running 32-bit hash of the text passed so far, and its size in bytes. White space counts in neither. */
  textHash = 0;
  textSize = 0;

  readonly #bytes: Buffer;
  #nameStart = 0;
  #nameEnd = 0;
  /** Four offsets for each attribute of the current tag: the start and end of its name, then of its value. */
  readonly #spans: number[] = [];
  #spanCount = 0;

  constructor(bytes: Buffer) {
    this.#bytes = bytes;
    this.source = bytes.toString('latin1');
  }

  /** Moves to the next tag, past text and comments. False at the end. */
  next(): boolean {
    const bytes = this.#bytes;
    const end = bytes.length;
    while (this.position < end) {
      const at = this.#passText();
      if (at === end) break;
      const closing = bytes[at + 1] === SLASH;
      const nameStart = closing ? at + 2 : at + 1;
      if (nameStart < end && isLetter(bytes[nameStart]!)) {
        this.closing = closing;
        return this.#readTag(nameStart);
      }
      this.position = this.#skipComment(at);
    }
    this.position = end;
    return false;
  }

  /** Lets a piece of `source` that is no text count in `textHash`. */
  hash(piece: string): void {
    for (let at = 0; at < piece.length; at++) this.textHash = mix(this.textHash, piece.charCodeAt(at));
  }

  /** The current tag's name in lower case, whatever it is. */
  anyName(): string {
    return this.source.slice(this.#nameStart, this.#nameEnd).toLowerCase();
  }

  /** The value as it is written. `name` is in lower case. Of two attributes with one name, the first counts. */
  attribute(name: string): string | undefined {
    const spans = this.#spans;
    for (let index = 0; index < this.#spanCount; index += 4) {
      const start = spans[index]!;
      if (spans[index + 1]! - start !== name.length) continue;
      let same = 0;
      while (same < name.length && (this.#bytes[start + same]! | 32) === name.charCodeAt(same)) same++;
      if (same === name.length) return this.source.slice(spans[index + 2], spans[index + 3]);
    }
    return undefined;
  }

  /** If the current start tag opens an element that holds no markup, moves to its end tag and gives its text. */
  takeRawText(): string | undefined {
    const endTag = RAW_TEXT_ENDS.get(this.name);
    if (endTag === undefined) return undefined;
    const start = this.position;
    if (this.name === 'script') this.position = this.#scriptEnd();
    else if (this.name === 'plaintext') this.position = this.source.length;
    else this.position = this.#search(endTag, start)?.index ?? this.source.length;
    return this.source.slice(start, this.position);
  }

  /** Gives the offset of the next markup, or of the end. */
  #passText(): number {
    const bytes = this.#bytes;
    const end = bytes.length;
    let { position: at, textHash, textSize } = this;
    for (; at < end; at++) {
      const byte = bytes[at]!;
      if (byte <= 32) continue;
      if (byte === LESS && at + 1 < end && opensMarkup(bytes[at + 1]!)) break;
      textHash = mix(textHash, byte);
      textSize++;
    }
    this.textHash = textHash;
    this.textSize = textSize;
    if (this.onText !== undefined && at > this.position) this.onText(this.position, at, false);
    return at;
  }

  #search(pattern: RegExp, from: number): RegExpExecArray | null {
    pattern.lastIndex = from;
    return pattern.exec(this.source);
  }

  /** Inside `<!--`, a `<script>` takes the next `</script>` for itself. */
  #scriptEnd(): number {
    let escapes = 0;
    for (let from = this.position; ; from = SCRIPT_MARKS.lastIndex) {
      const found = this.#search(SCRIPT_MARKS, from);
      if (found === null) return this.source.length;
      const kind = found[0].charCodeAt(1);
      if (kind === BANG) escapes ||= 1;
      else if (kind === DASH) escapes = 0;
      else if (kind !== SLASH) escapes &&= 2;
      else if (escapes === 2) escapes = 1;
      else return found.index;
    }
  }

  /** Gives the offset after a comment, a doctype, or anything else that starts like a tag and is none. */
  #skipComment(start: number): number {
    const { source } = this;
    if (source.startsWith('<!--', start)) {
      if (source.startsWith('>', start + 4)) return start + 5;
      if (source.startsWith('->', start + 4)) return start + 6;
      COMMENT_END.lastIndex = start + 4;
      return COMMENT_END.test(source) ? COMMENT_END.lastIndex : source.length;
    }
    if (this.allowsCdata && source.startsWith('<![CDATA[', start)) {
      const close = source.indexOf(']]>', start);
      this.onText?.(start + 9, close < 0 ? source.length : close, true);
      return close < 0 ? source.length : close + 3;
    }
    return source.indexOf('>', start + 2) + 1 || source.length;
  }

  /** False if the bytes end inside the tag, which then counts for nothing. */
  #readTag(nameStart: number): boolean {
    const bytes = this.#bytes;
    const end = bytes.length;
    const spans = this.#spans;
    let at = nameStart;
    let node = 1;
    while (at < end && !endsName(bytes[at]!)) node = TRIE[node * 256 + bytes[at++]!]!;
    this.name = NAME_AT[node]!;
    this.#nameStart = nameStart;
    this.#nameEnd = at;

    let count = 0;
    let slashAt = -1;
    while (at < end) {
      const byte = bytes[at]!;
      if (byte === GREATER) {
        this.selfClosing = slashAt === at - 1;
        this.position = at + 1;
        this.#spanCount = count;
        return true;
      }
      if (endsName(byte)) {
        if (byte === SLASH) slashAt = at;
        at++;
        continue;
      }
      if (count === MOST_SPANS) count -= 4;
      spans[count++] = at++;
      while (at < end && bytes[at] !== EQUALS && !endsName(bytes[at]!)) at++;
      spans[count++] = at;
      while (at < end && isSpace(bytes[at]!)) at++;
      if (at < end && bytes[at] === EQUALS) {
        do at++;
        while (at < end && isSpace(bytes[at]!));
        const quote = at < end ? bytes[at] : 0;
        if (quote === DOUBLE_QUOTE || quote === QUOTE) {
          spans[count++] = ++at;
          while (at < end && bytes[at] !== quote) at++;
          spans[count++] = at++;
        } else {
          spans[count++] = at;
          while (at < end && bytes[at] !== GREATER && !isSpace(bytes[at]!)) at++;
          spans[count++] = at;
        }
      } else {
        spans[count++] = at;
        spans[count++] = at;
      }
    }
    this.position = end;
    return false;
  }
}
