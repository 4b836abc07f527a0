import { DECLARATION, END_TAG, findAttribute, PAGE_END, tagFilter, Tokenizer } from '../tokenizer/tokenizer.js';
import { byTag } from '../tree/tags.js';

const mix = (hash: number, byte: number): number => Math.imul(hash ^ byte, 0x01000193);

const RAW_TEXT = ['script', 'style', 'title', 'textarea', 'xmp', 'iframe', 'noembed', 'noframes', 'plaintext'] as const;
const OTHERS = ['a', 'area', 'base', 'body', 'frame', 'img', 'math', 'meta', 'svg', 'template'] as const;

/** The names that a scan acts on. Every other one is `''`. */
export type TagName = (typeof RAW_TEXT | typeof OTHERS)[number] | '';

const NAMES = byTag<TagName>([...RAW_TEXT, ...OTHERS].map((name) => [name, name]));
const NAMED = tagFilter([...RAW_TEXT, ...OTHERS]);
const HAS_RAW_TEXT = byTag(RAW_TEXT.map((name) => [name, true]));

/**
 * Steps from one start or end tag to the next. The bytes may be in any encoding that keeps ASCII as it is, and the strings
 * that it gives are those bytes as Latin-1, unless UTF-8 is asked for. Only the newest cursor may be used.
 */
export class TagCursor {
  name: TagName = '';
  closing = false;
  /** Whether `<![CDATA[` opens text, as it does in SVG and XHTML, or a comment. */
  allowsCdata = false;
  /** Gets each run of text that the cursor passes. `literal` text has no character references. */
  onText: ((start: number, end: number, literal: boolean) => void) | undefined = undefined;
  /** With `measuresText`: a running 32-bit hash of the text passed so far, and its size in bytes. White space counts in neither. */
  textHash = 0;
  textSize = 0;

  readonly #tokens: Tokenizer;

  constructor(
    readonly bytes: Buffer,
    readonly measuresText = false,
  ) {
    this.#tokens = new Tokenizer(bytes);
  }

  /** Just after the current tag. */
  get position(): number {
    return this.#tokens.end;
  }

  get selfClosing(): boolean {
    return this.#tokens.selfClosing;
  }

  /** Moves to the next tag, or with `namedOnly` to the next that has a `TagName`. False at the end. */
  next(namedOnly = false): boolean {
    const tokens = this.#tokens;
    const skips = namedOnly && !this.measuresText && this.onText === undefined;
    for (;;) {
      const kind = skips ? tokens.nextOf(NAMED) : tokens.next();
      if (tokens.start > tokens.textStart) {
        if (this.measuresText) this.#measure(tokens.textStart, tokens.start);
        this.onText?.(tokens.textStart, tokens.start, false);
      }
      if (kind === PAGE_END) return false;
      if (kind === DECLARATION) {
        const cdata = this.allowsCdata ? tokens.passCdata() : undefined;
        if (cdata) this.onText?.(...cdata, true);
        continue;
      }
      const { tag } = tokens;
      const name = tag && NAMES[tag.id];
      if (name === undefined && namedOnly) continue;
      this.name = name ?? '';
      this.closing = kind === END_TAG;
      return true;
    }
  }

  slice(start: number, end: number): string {
    return this.bytes.toString('latin1', start, end);
  }

  /** Lets a piece that is no text count in `textHash`. */
  hash(piece: string): void {
    for (let at = 0; at < piece.length; at++) this.textHash = mix(this.textHash, piece.charCodeAt(at));
  }

  /** The current tag's name in lower case, whatever it is. */
  anyName(): string {
    const tokens = this.#tokens;
    return tokens.tag?.name ?? this.slice(tokens.nameStart, tokens.nameEnd).toLowerCase();
  }

  has(name: string): boolean {
    const { spans, firstAttribute, attributesEnd } = this.#tokens;
    return findAttribute(this.bytes, spans, firstAttribute, attributesEnd, name) >= 0;
  }

  /** Where an attribute's value lies in the bytes, to be read later. */
  spanOf(name: string): [start: number, end: number] | undefined {
    const { spans, firstAttribute, attributesEnd } = this.#tokens;
    const index = findAttribute(this.bytes, spans, firstAttribute, attributesEnd, name);
    return index < 0 ? undefined : [spans[index + 2]!, spans[index + 3]!];
  }

  /** The value as it is written. `name` is in lower case. Of two attributes with one name, the first counts. */
  attribute(name: string): string | undefined {
    const { spans, firstAttribute, attributesEnd } = this.#tokens;
    const index = findAttribute(this.bytes, spans, firstAttribute, attributesEnd, name);
    return index < 0 ? undefined : this.slice(spans[index + 2]!, spans[index + 3]!);
  }

  /** The same, read as UTF-8. */
  utf8Attribute(name: string): string | undefined {
    const { spans, firstAttribute, attributesEnd } = this.#tokens;
    const index = findAttribute(this.bytes, spans, firstAttribute, attributesEnd, name);
    return index < 0 ? undefined : this.bytes.toString(undefined, spans[index + 2], spans[index + 3]);
  }

  /** If the current start tag opens an element that holds no markup, moves to its end tag and gives where its text starts. */
  passRawText(): number | undefined {
    const tokens = this.#tokens;
    if (this.name === '' || !HAS_RAW_TEXT[tokens.tag!.id]) return undefined;
    const start = tokens.end;
    if (this.name === 'plaintext') tokens.passRest();
    else tokens.passRawText();
    return start;
  }

  #measure(start: number, end: number): void {
    const { bytes } = this;
    let { textHash, textSize } = this;
    for (let at = start; at < end; at++) {
      const byte = bytes[at]!;
      if (byte <= 32) continue;
      textHash = mix(textHash, byte);
      textSize++;
    }
    this.textHash = textHash;
    this.textSize = textSize;
  }
}
