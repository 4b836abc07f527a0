// All the links of one page in one buffer, which crosses threads and is stored as it is.
//
//   count (u32 LE) | count ids of 12 bytes | UTF-8 text
//
// The text's first line is the JSON array of the distinct options. Each further line is a link:
// `characters shared with the URL before \t the rest of the URL \t option \t anchor`.
// The coordinator probes the ids, and decodes the text only for a page that has a link that it hasn't met.
import { ID_BYTES } from './identity.js';
import type { LinkOptions } from './request.js';

export type PackedLinks = Uint8Array;

export interface Link {
  readonly id: string;
  /** Absolute, with no fragment, as the URL standard writes it. */
  readonly url: string;
  /** With white space collapsed, so it holds no line end. */
  readonly anchor: string;
  readonly options: LinkOptions;
}

const IDS_START = 4;

function sharedLength(a: string, b: string): number {
  const most = Math.min(a.length, b.length);
  let length = 0;
  while (length < most && a.charCodeAt(length) === b.charCodeAt(length)) length++;
  return length;
}

/** Links that share one `options` object share its stored form, so reuse the object. */
export function packLinks(links: readonly Link[]): PackedLinks {
  const optionIndexes = new Map<LinkOptions, number>();
  let ids = '';
  let lines = '';
  let previous = '';
  for (const { id, url, anchor, options } of links) {
    let index = optionIndexes.get(options);
    if (index === undefined) optionIndexes.set(options, (index = optionIndexes.size));
    ids += id;
    const shared = sharedLength(previous, url);
    lines += `\n${shared}\t${url.slice(shared)}\t${index}\t${anchor}`;
    previous = url;
  }
  const text = JSON.stringify([...optionIndexes.keys()]) + lines;
  const textStart = IDS_START + links.length * ID_BYTES;
  // Not from Node's shared slab, which would be copied whole between threads.
  const packed = Buffer.allocUnsafeSlow(textStart + Buffer.byteLength(text));
  packed.writeUInt32LE(links.length);
  packed.write(ids, IDS_START, 'base64url');
  packed.write(text, textStart);
  return packed;
}

export class LinkReader implements Iterable<Link> {
  readonly count: number;
  /** The id of link `i` lies at `idOffset(i)`. */
  readonly bytes: Buffer;
  #decoded?: Lines;
  /** The URLs of the first links, as far as any has been asked for. */
  readonly #urls: string[] = [];

  constructor(packed: PackedLinks) {
    this.bytes = Buffer.from(packed.buffer, packed.byteOffset, packed.byteLength);
    this.count = this.bytes.readUInt32LE();
  }

  idOffset(position: number): number {
    return IDS_START + position * ID_BYTES;
  }

  id(position: number): string {
    return this.bytes.toString('base64url', this.idOffset(position), this.idOffset(position + 1));
  }

  at(position: number): Link {
    const [id, url] = [this.id(position), this.urlAt(position)];
    return { id, url, anchor: this.anchorAt(position), options: this.optionsAt(position) };
  }

  /** The URLs before it have to be worked out too. */
  urlAt(position: number): string {
    const { text, starts } = this.#lines;
    const urls = this.#urls;
    while (urls.length <= position) {
      const start = starts[urls.length]!;
      const restStart = text.indexOf('\t', start) + 1;
      const shared = urls.length === 0 ? '' : urls[urls.length - 1]!.slice(0, numberAt(text, start));
      urls.push(shared + text.slice(restStart, text.indexOf('\t', restStart)));
    }
    return urls[position]!;
  }

  anchorAt(position: number): string {
    const { text, starts } = this.#lines;
    const start = text.indexOf('\t', this.#optionStart(position)) + 1;
    const offset = this.idOffset(this.count);
    return this.bytes.toString('utf8', offset + start, offset + starts[position + 1]! - 1);
  }

  optionsAt(position: number): LinkOptions {
    const { text, options } = this.#lines;
    return options[options.length === 1 ? 0 : numberAt(text, this.#optionStart(position))]!;
  }

  *[Symbol.iterator](): Iterator<Link> {
    for (let position = 0; position < this.count; position++) yield this.at(position);
  }

  #optionStart(position: number): number {
    const { text, starts } = this.#lines;
    return text.indexOf('\t', text.indexOf('\t', starts[position]) + 1) + 1;
  }

  get #lines(): Lines {
    return (this.#decoded ??= linesOf(this.bytes.subarray(this.idOffset(this.count))));
  }
}

interface Lines {
  /** As Latin-1. URLs are ASCII, and one wide character in an anchor would make each of them a wide string. */
  readonly text: string;
  /** Where each link's line starts, and where one more would. */
  readonly starts: readonly number[];
  readonly options: readonly LinkOptions[];
}

function linesOf(bytes: Buffer): Lines {
  const text = bytes.toString('latin1');
  const starts: number[] = [];
  for (let end = text.indexOf('\n'); end >= 0; end = text.indexOf('\n', end + 1)) starts.push(end + 1);
  starts.push(text.length + 1);
  return { text, starts, options: JSON.parse(bytes.toString('utf8', 0, starts[0]! - 1)) as LinkOptions[] };
}

/** The number that ends at the next tab. */
function numberAt(text: string, start: number): number {
  let value = 0;
  for (let at = start, digit; (digit = text.charCodeAt(at) - 48) >= 0; at++) value = value * 10 + digit;
  return value;
}
