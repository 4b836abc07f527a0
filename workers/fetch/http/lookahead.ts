/** A stream of bytes whose start can be looked at before it is read. */
export class Lookahead implements AsyncIterable<Buffer> {
  readonly #source: AsyncIterator<Buffer>;
  #held: Buffer = Buffer.alloc(0);

  constructor(source: AsyncIterable<Buffer>) {
    this.#source = source[Symbol.asyncIterator]();
  }

  /** At least `count` bytes, unless the stream ends sooner. */
  async peek(count: number): Promise<Buffer> {
    while (this.#held.length < count) {
      const next = await this.#source.next();
      if (next.done) break;
      this.#held = this.#held.length === 0 ? next.value : Buffer.concat([this.#held, next.value]);
    }
    return this.#held;
  }

  /** Passes over bytes that `peek` has shown. */
  skip(count: number): void {
    this.#held = this.#held.subarray(count);
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Buffer> {
    for (let chunk; (chunk = await this.peek(1)).length > 0;) {
      this.skip(chunk.length);
      yield chunk;
    }
  }
}
