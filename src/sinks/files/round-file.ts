// A JSON lines or CSV file that holds the latest round. Earlier rounds lie beside it under their numbers.
import fs from 'node:fs/promises';
import path from 'node:path';
import { OperationError, writeFailure } from '../../model/errors.js';
import { makeFolder } from '../../model/folder.js';
import { LIMITS } from '../../model/limits.js';
import type { Format, Layout } from '../formats.js';
import type { Batch, Sink, SinkContext } from '../sink.js';
import { EMPTY, GrowingFile, inspect, type Extent } from './growing-file.js';
import { checkWritable, makeDraft, refusal, syncFolder } from './paths.js';
import { beside, finishSwap, survey, type Swap } from './swap.js';

interface Position {
  readonly round: number;
  /** The round's first chunk. */
  readonly start: number;
  readonly next: number;
  readonly written: Extent;
  readonly layout: Layout;
  /** Until the first write: the swap that clears the file's name, and whose file it moves, if it is this crawl's. */
  readonly swap?: Swap & { readonly earlier?: EarlierRound };
}

interface EarlierRound {
  readonly round: number;
  readonly written: Extent;
}

/** The cursor has such a note for each file that `keepRounds` may delete. */
interface KeptFile extends EarlierRound {
  readonly name: string;
}

export class RoundFileSink implements Sink {
  readonly #path: string;
  readonly #format: Format;
  readonly #context: SinkContext;
  #position?: Position;
  #file?: GrowingFile;
  #rewrites = 0;
  /** The open round's file had more than the cursor knew of. After a restore, the round may never come to all of it. */
  outOfStep = false;

  constructor(file: string, format: Format, context: SinkContext) {
    this.#path = file;
    this.#format = format;
    this.#context = context;
  }

  async check(): Promise<void> {
    await checkWritable(this.#path).catch((error: unknown) => {
      throw refusal(this.#context.name, error);
    });
  }

  async open(): Promise<number> {
    const { cursor, roundOpen, span } = this.#context;
    await this.check();
    await this.#explaining(() => makeFolder(path.dirname(this.#path)));
    const position = (this.#position = await cursor.load<Position>());
    if (!position) return 0;
    return this.#explaining(async () => {
      if (position.swap) await this.#settle(position);
      // The file of a round that has ended is the user's to take away.
      if (!roundOpen || position.start < span.first) return position.next;
      const found = await inspect(this.#path, position.written);
      if (!found?.intact) return this.#rewrite(position);
      this.outOfStep = found.size > position.written.size;
      return position.next;
    });
  }

  write(batch: Batch): Promise<number> {
    return this.#explaining(async () => {
      if (this.#position?.round !== batch.round) await this.#beginRound(batch);
      const position = this.#position!;
      const { text, layout } = this.#format(batch, position.layout);
      // An editor saves a copy under the same name, so a file that seems changed gets a second look.
      const written =
        (await this.#file?.extend(position.written, text)) ??
        (await this.#reopen().then((file) => file.extend(position.written, text)));
      if (!written) return this.#rewrite(position);
      await this.#save({ round: position.round, start: position.start, next: batch.to, written, layout });
      return batch.to;
    });
  }

  reconcile(): Promise<number> {
    return this.#explaining(async () => {
      const position = this.#position!;
      const { size = 0 } = (await inspect(this.#path, position.written)) ?? {};
      const next = size > position.written.size ? await this.#rewrite(position) : position.next;
      this.outOfStep = false;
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

  /** The save proves that the file was opened while this process led, so it is this round's and not a later one's. */
  async #reopen(): Promise<GrowingFile> {
    await this.close();
    const file = (this.#file = await GrowingFile.open(this.#path));
    await this.#save(this.#position!);
    return file;
  }

  async #save(position: Position, kept?: KeptFile): Promise<void> {
    await this.#context.cursor.save(position, kept && [kept.round, kept]);
    this.#position = position;
  }

  async #beginRound({ round, from }: Batch): Promise<void> {
    const last = this.#position;
    const found = last && (await inspect(this.#path, last.written));
    const isOwn = found?.intact && (last!.written.size > 0 || found.size === 0);
    this.#rewrites = 0;
    await this.#begin(round, from, isOwn ? { round: last!.round, written: last!.written } : undefined);
  }

  /** The outbox holds the round whole, so a file that was deleted, cut or replaced is written again from its start. */
  async #rewrite({ round, start }: Position): Promise<number> {
    const { name, log } = this.#context;
    if (++this.#rewrites > LIMITS.fileRewrites.value) {
      throw new OperationError(
        `Something else keeps changing ${name}. Stop it, or name another output, then run again.`,
      );
    }
    log.warn({ sink: name }, `${name} was deleted or changed during round ${round}, so it is written anew.`);
    await this.#begin(round, start);
    return start;
  }

  async #begin(round: number, start: number, earlier?: EarlierRound): Promise<void> {
    const position = {
      round,
      start,
      next: start,
      written: EMPTY,
      layout: { declared: this.#context.settings.columns },
    };
    await this.close();
    // An empty file has nothing to lose, and someone may have made it to watch it.
    const isFree = !earlier && !(await inspect(this.#path, EMPTY))?.size;
    if (isFree) await this.#save(position);
    else await this.#prepareSwap(position, earlier);
    await this.#settle(this.#position!);
  }

  async #prepareSwap(position: Position, earlier: EarlierRound | undefined): Promise<void> {
    const { name, log } = this.#context;
    const { aside, drafts } = await survey(this.#path, earlier?.round ?? 1);
    const swap = { draft: await makeDraft(this.#path), aside, earlier };
    // A draft that a power cut took away would read as a finished swap.
    await syncFolder(path.dirname(this.#path));
    await this.#save({ ...position, swap }, earlier && { ...earlier, name: aside });
    for (const draft of drafts) await fs.rm(beside(this.#path, draft), { force: true });
    if (!earlier) log.info({ sink: name }, `What ${name} held is now in ${aside}.`);
  }

  async #settle(position: Position): Promise<void> {
    while (this.#position?.swap && !(await finishSwap(this.#path, this.#position.swap))) {
      await this.#prepareSwap(position, this.#position.swap.earlier);
    }
    await this.#deleteOldRounds();
  }

  async #deleteOldRounds(): Promise<void> {
    const { cursor, settings } = this.#context;
    if (settings.keepRounds === null) return;
    const kept = await cursor.notes<KeptFile>();
    for (const { round, name, written } of kept.slice(0, Math.max(0, kept.length - settings.keepRounds))) {
      const file = beside(this.#path, name);
      const found = await inspect(file, written);
      const isAsWritten = found?.intact && found.size === written.size;
      const isReused = kept.some((other) => other.round > round && other.name === name);
      if (isAsWritten && !isReused) await fs.rm(file, { force: true });
      await cursor.dropNote(round);
    }
  }
}
