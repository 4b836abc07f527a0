// The change feed's file. It is never renamed: each change goes after whatever the file holds.
import { existsSync } from 'node:fs';
import fs from 'node:fs/promises';
import { writeFailure } from '../../model/errors.js';
import type { Format } from '../formats.js';
import type { Batch, Sink, SinkContext } from '../sink.js';
import { GrowingFile, inspect, type Extent } from './growing-file.js';
import { type Corrected, LinesAhead } from './lines-ahead.js';
import { checkWritable, refusal } from './paths.js';

interface Position {
  readonly next: number;
  readonly written: Extent;
  /** The file ends in a line that someone else left unfinished. */
  readonly midLine?: boolean;
  /** Of the last batch. */
  readonly round?: number;
  /** `one`: the file was empty when this crawl came to it. `several`: another crawl has written to it since. */
  readonly writers?: 'one' | 'several';
  /** The cursor has notes of lines that the state didn't write. `own`: there is a sign that they are this crawl's. */
  readonly ahead?: { readonly own: boolean };
}

export class FeedFileSink implements Sink {
  readonly #path: string;
  readonly #format: Format;
  readonly #context: SinkContext;
  readonly #linesAhead: LinesAhead;
  #position?: Position;
  #file?: GrowingFile;
  /** The file had more than the cursor knew of. After a kill, those are the very bytes that come next. */
  #hadMore = false;

  constructor(file: string, format: Format, context: SinkContext) {
    this.#path = file;
    this.#format = format;
    this.#context = context;
    this.#linesAhead = new LinesAhead(context);
  }

  get outOfStep(): boolean {
    return this.#hadMore || this.#position?.ahead !== undefined;
  }

  async check(): Promise<void> {
    // A feed that exists is never renamed, so its folder need not be writable.
    const checked = existsSync(this.#path)
      ? fs.open(this.#path, 'r+').then((file) => file.close())
      : checkWritable(this.#path);
    await checked.catch((error: unknown) => {
      throw refusal(this.#context.name, error);
    });
  }

  async open(): Promise<number> {
    await this.#reopen().catch((error: unknown) => {
      throw refusal(this.#context.name, error);
    });
    this.#position = await this.#context.cursor.load<Position>();
    this.#hadMore = await this.#explaining(() => this.#hasMore());
    return this.#position?.next ?? 0;
  }

  write(batch: Batch): Promise<number> {
    return this.#explaining(async () => {
      const ahead = this.#position?.ahead;
      const { events, settled } = ahead ? await this.#linesAhead.correct(batch.events) : { ...batch, settled: [] };
      const changes = { next: batch.to, ahead: ahead && { own: ahead.own || settled.length > 0 } };
      return (await this.#append({ events, settled }, batch.round, changes)) ? batch.to : this.#takeUp(batch.from);
    });
  }

  reconcile(round: number): Promise<number> {
    return this.#explaining(async () => {
      const { next, ahead, writers } = this.#position!;
      const remaining = await this.#linesAhead.remaining();
      if (remaining.settled.length === 0) {
        if (await this.#hasMore()) return this.#takeUp(next);
        if (ahead) await this.#save({ ...this.#position!, ahead: undefined });
        this.#hadMore = false;
        return next;
      }
      // Crawls that take turns at one file must not remove each other's items.
      const isOwn = ahead?.own === true && writers !== 'several';
      const events = remaining.events.filter(({ type }) => isOwn || type !== 'removed');
      const isShared = events.length < remaining.events.length;
      if (!(await this.#append({ ...remaining, events }, round, isShared ? { writers: 'several' } : {})))
        return this.#takeUp(next);
      this.#linesAhead.passed(remaining);
      if (isShared && writers !== 'several') {
        const { name, log } = this.#context;
        log.warn({ sink: name }, `${name} seems to have another crawl's items too. They are left as they are.`);
      }
      return next;
    });
  }

  async close(): Promise<void> {
    await this.#file?.close();
    this.#file = undefined;
  }

  #explaining<Result>(work: () => Promise<Result>): Promise<Result> {
    return work().catch((error: unknown) => {
      throw writeFailure(this.#context.name, error);
    });
  }

  async #hasMore(): Promise<boolean> {
    const written = this.#position?.written;
    const found = written && (await inspect(this.#path, written));
    return found !== undefined && found.size > (found.intact ? written!.size : 0);
  }

  /** False, with nothing written, if the file is not as the cursor has it. */
  async #append({ events, settled }: Corrected, round: number, changes: Partial<Position>): Promise<boolean> {
    const position = this.#position;
    if (!position) return false;
    const text = (position.midLine ? '\n' : '') + this.#format({ round, events }, { declared: [] }).text;
    let written = await this.#file?.extend(position.written, text);
    if (!written) {
      const file = await this.#reopen();
      // A leader that was replaced must not take up a new file.
      await this.#save(position);
      written = await file.extend(position.written, text);
    }
    if (written) await this.#save({ ...position, ...changes, round, written, midLine: undefined }, settled);
    return written !== undefined;
  }

  /** The file is new to the crawl, or was rotated, cut or added to. Its end is stored before anything goes there. */
  async #takeUp(next: number): Promise<number> {
    const { extent, midLine } = await (await this.#reopen()).measure();
    const last = this.#position;
    const known = last ? { ...last, ahead: await this.#noteLinesAhead(last, extent) } : {};
    await this.#save({
      writers: !last && extent.size === 0 ? 'one' : undefined,
      ...known,
      next,
      written: extent,
      midLine,
    });
    return next;
  }

  async #noteLinesAhead(
    { written, round = Infinity, writers, ahead }: Position,
    { size }: Extent,
  ): Promise<Position['ahead']> {
    const intact = (await inspect(this.#path, written))?.intact;
    // In a file that was cut or replaced, only the rounds tell which lines are news.
    const part = intact ? { start: written.size, afterRound: 0 } : { start: 0, afterRound: round };
    const found = await this.#linesAhead.note(this.#path, { ...part, size });
    if (!found) return ahead;
    const { name, log, roundOpen, round: loadedIn } = this.#context;
    if (!ahead && writers !== 'several')
      log.warn(
        { sink: name },
        `${name} is ahead of the state, as after a restore. They will agree when the round ends.`,
      );
    // Another crawl would begin with its own round 1.
    const goesOn = writers === 'one' && this.#hadMore && found.firstRound >= loadedIn + (roundOpen ? 0 : 1);
    return { own: ahead?.own === true || found.known || goesOn };
  }

  async #reopen(): Promise<GrowingFile> {
    await this.close();
    return (this.#file = await GrowingFile.open(this.#path));
  }

  async #save(position: Position, settled: readonly string[] = []): Promise<void> {
    await this.#context.cursor.saveAndDrop(position, settled);
    this.#position = position;
  }
}
