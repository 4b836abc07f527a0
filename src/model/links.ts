// All the links of one page in one buffer, which crosses threads and is stored as it is.
//
//   count (u32 LE) | count ids of 12 bytes | UTF-8 text
//
// The text's first line is the JSON array of the distinct options. Each further line is a link: `URL \t option \t anchor`.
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

/** Links that share one `options` object share its stored form, so reuse the object. */
export function packLinks(links: readonly Link[]): PackedLinks {
  const optionIndexes = new Map<LinkOptions, number>();
  let ids = '';
  let lines = '';
  for (const { id, url, anchor, options } of links) {
    let index = optionIndexes.get(options);
    if (index === undefined) optionIndexes.set(options, (index = optionIndexes.size));
    ids += id;
    lines += `\n${url}\t${index}\t${anchor}`;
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
  #decoded?: { readonly lines: string[]; readonly options: LinkOptions[] };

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
    const { lines, options } = (this.#decoded ??= this.#decode());
    const line = lines[position + 1]!;
    const urlEnd = line.indexOf('\t');
    const optionEnd = line.indexOf('\t', urlEnd + 1);
    return {
      id: this.id(position),
      url: line.slice(0, urlEnd),
      anchor: line.slice(optionEnd + 1),
      options: options[Number(line.slice(urlEnd + 1, optionEnd))]!,
    };
  }

  *[Symbol.iterator](): Iterator<Link> {
    for (let position = 0; position < this.count; position++) yield this.at(position);
  }

  #decode(): { lines: string[]; options: LinkOptions[] } {
    const lines = this.bytes.toString('utf8', this.idOffset(this.count)).split('\n');
    return { lines, options: JSON.parse(lines[0]!) as LinkOptions[] };
  }
}
