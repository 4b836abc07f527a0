// The change feed's file. It is never renamed: each change goes after whatever the file holds.
import { writeFailure } from '../../model/errors.js';
import type { Format } from '../formats.js';
import type { Batch, Sink, SinkContext } from '../sink.js';
import { GrowingFile, type Extent } from './growing-file.js';
import { refusal } from './paths.js';

interface Position {
  readonly next: number;
  readonly written: Extent;
  /** The file ends in a line that someone else left unfinished. */
  readonly midLine?: boolean;
}

export class FeedFileSink implements Sink {
  readonly #path: string;
  readonly #format: Format;
  readonly #context: SinkContext;
  #position?: Position;
  #file?: GrowingFile;

  constructor(file: string, format: Format, context: SinkContext) {
    this.#path = file;
    this.#format = format;
    this.#context = context;
  }

  async open(): Promise<number> {
    await this.#reopen().catch((error: unknown) => {
      throw refusal(this.#context.name, error);
    });
    this.#position = await this.#context.cursor.load<Position>();
    return this.#position?.next ?? 0;
  }

  async write(batch: Batch): Promise<number> {
    const { text } = this.#format(batch, { declared: [] });
    try {
      if (await this.#extend(text, batch.to)) return batch.to;
      const file = await this.#reopen();
      // A leader that was replaced must not take up a new file.
      if (this.#position) await this.#save(this.#position);
      if (await this.#extend(text, batch.to)) return batch.to;
      // The file is new to the crawl, or was rotated, cut or added to. Its end is stored before anything goes there.
      const { extent, midLine } = await file.measure();
      await this.#save({ next: batch.from, written: extent, midLine });
      return batch.from;
    } catch (error) {
      throw writeFailure(this.#context.name, error);
    }
  }

  async close(): Promise<void> {
    await this.#file?.close();
    this.#file = undefined;
  }

  async #extend(text: string, next: number): Promise<boolean> {
    const position = this.#position;
    const written = position && (await this.#file?.extend(position.written, position.midLine ? `\n${text}` : text));
    if (written) await this.#save({ next, written });
    return written !== undefined;
  }

  async #reopen(): Promise<GrowingFile> {
    await this.close();
    return (this.#file = await GrowingFile.open(this.#path));
  }

  async #save(position: Position): Promise<void> {
    await this.#context.cursor.save(position);
    this.#position = position;
  }
}
