// Checking ten million URLs takes many times longer than hashing their file. So a list is known again by the file's digest.
import { createHash, type Hash } from 'node:crypto';
import fs from 'node:fs/promises';
import { VERSION } from '../model/version.js';
import { readUrlList } from './url-list.js';

const READ_BYTES = 2 ** 20;

export interface UrlReading {
  readonly urls: AsyncIterable<readonly string[]>;
  /** Call it after the last URL. It is of the bytes that were read, as the file may have changed meanwhile. */
  digest(): string;
}

/** The URLs that were `given` one by one, and then those of a file. Equal digests mean equal URLs. */
export class UrlFile {
  constructor(
    private readonly given: readonly string[],
    private readonly path: string,
  ) {}

  /** `undefined` for a pipe, which can be read only once, and for a file that can't be read: `read` says why. */
  async digest(): Promise<string | undefined> {
    const hasher = this.#newHasher();
    try {
      if (!(await fs.stat(this.path)).isFile()) return undefined;
      // With `start`, the position stays put. On macOS, /dev/stdin shares it with the next reader.
      const stream = (await fs.open(this.path)).createReadStream({ start: 0, highWaterMark: READ_BYTES });
      for await (const bytes of stream as AsyncIterable<Buffer>) hasher.update(bytes);
    } catch {
      return undefined;
    }
    return hasher.digest('base64url');
  }

  read(): UrlReading {
    const { given, path } = this;
    const hasher = this.#newHasher();
    async function* urls(): AsyncGenerator<readonly string[]> {
      yield given;
      yield* readUrlList(path, (bytes) => hasher.update(bytes));
    }
    return { urls: urls(), digest: () => hasher.digest('base64url') };
  }

  /** The same bytes may be read differently under another name, by another release, or by another URL parser. */
  #newHasher(): Hash {
    return createHash('sha256').update(JSON.stringify([VERSION, process.version, this.path, this.given]));
  }
}
