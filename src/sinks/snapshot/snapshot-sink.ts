// A sink that takes nothing from the outbox. It writes all current items when a round has decided everything, and
// the round's end waits for that. So a kill leaves the round open, and the next start writes the snapshot again.
import { Mutex } from '../../model/mutex.js';
import type { OutboxSpan } from '../../model/outbox.js';
import type { SnapshotStatus } from '../../model/status.js';
import { isS3Url } from '../../s3/address.js';
import type { Claims } from '../claims.js';
import { locate, refusal } from '../files/paths.js';
import type { Sink, SinkContext } from '../sink.js';
import { type FileFormat, formatOf, journalsOf, mediaTypeOf } from './address.js';
import { OnDisk } from './on-disk.js';
import type { Place } from './place.js';
import { DoesNotFit } from './report.js';
import { type Draft, writeItems, type Written } from './write.js';

/** The chunk of the outbox that it wants next. */
const NO_CHUNK = Number.MAX_SAFE_INTEGER;

interface Position {
  readonly next: typeof NO_CHUNK;
  readonly last?: SnapshotStatus;
  readonly warnings?: readonly string[];
  /** Why the latest round has no snapshot. */
  readonly refusal?: string;
  /** What is in the place is this crawl's, or has been kept aside. */
  readonly isOwn?: boolean;
  readonly upload?: string;
}

/** A crawl's snapshots are encoded one after another, so that their memory doesn't add up. */
const encodings = new WeakMap<Claims, Mutex>();

class SnapshotSink implements Sink {
  readonly #place: Place;
  readonly #format: FileFormat;
  readonly #context: SinkContext;
  readonly #encoding: Mutex;
  #position: Position = { next: NO_CHUNK };
  #isChecked = false;
  /** The round that is ending, and where its outbox ends. While these stay, so does the ledger. */
  #ending?: string;
  #isWritten = false;
  #writing?: { readonly stop: AbortController; readonly ended: Promise<unknown> };

  constructor(place: Place, format: FileFormat, context: SinkContext, encoding: Mutex) {
    this.#place = place;
    this.#format = format;
    this.#context = context;
    this.#encoding = encoding;
  }

  get outOfStep(): boolean {
    return !this.#isWritten;
  }

  get warnings(): readonly string[] | undefined {
    return this.#position.warnings;
  }

  get refusal(): string | undefined {
    return this.#position.refusal;
  }

  get snapshot(): SnapshotStatus | null {
    return this.#position.last ?? null;
  }

  async check(): Promise<void> {
    await this.#place.check();
    this.#isChecked = true;
  }

  async open(): Promise<number> {
    this.#position = (await this.#context.cursor.load<Position>()) ?? this.#position;
    if (!this.#isChecked) await this.check();
    return NO_CHUNK;
  }

  write(): Promise<number> {
    return Promise.resolve(NO_CHUNK);
  }

  /** A request added by hand, an update, a pause or a stop takes the round's end back, and the snapshot with it. */
  committed({ end }: OutboxSpan, endingRound: number | undefined): void {
    const ending = endingRound === undefined ? undefined : `${endingRound} ${end}`;
    if (ending === this.#ending) return;
    this.#ending = ending;
    this.#isWritten = false;
    this.#writing?.stop.abort();
  }

  async reconcile(round: number): Promise<number> {
    const stop = new AbortController();
    const writing = this.#writeRound(round, stop.signal);
    this.#writing = { stop, ended: writing.catch(() => undefined) };
    try {
      await writing;
      this.#isWritten = !stop.signal.aborted;
    } catch (error) {
      if (!stop.signal.aborted) throw error;
    }
    return NO_CHUNK;
  }

  async close(): Promise<void> {
    this.#isChecked = false;
    this.#writing?.stop.abort();
    await this.#writing?.ended;
  }

  async #save(change: Partial<Position>): Promise<void> {
    const position = { ...this.#position, ...change };
    await this.#context.cursor.save(position);
    this.#position = position;
  }

  async #writeRound(round: number, signal: AbortSignal): Promise<void> {
    const { name, log, progress } = this.#context;
    const { ledgerSize, counts } = (await progress())!;
    // As after --fresh while the site is down: no item is known, which says nothing of the site.
    if (ledgerSize === 0 && counts.fetched + counts.unchanged + counts.removed === 0)
      return this.#save({ warnings: [`Round ${round} could read no page, so it has no snapshot.`] });
    try {
      const { rows, bytes, warnings } = await this.#replace(signal);
      const last = { round, at: new Date().toISOString(), rows, bytes };
      await this.#save({ last, warnings, isOwn: true, refusal: undefined, upload: undefined });
      log.debug({ sink: name, rows, bytes }, `Wrote ${name}.`);
    } catch (error) {
      // No retry would help, and a round that stayed open would keep all other sinks from the next.
      if (!(error instanceof DoesNotFit)) throw error;
      await this.#save({ refusal: `Round ${round} does not fit: ${error.message}.`, warnings: undefined });
    }
  }

  async #replace(signal: AbortSignal): Promise<Written> {
    const { items, outline, kinds, settings } = this.#context;
    const schema = { outline, kinds, columns: settings.columns };
    let written: Written | undefined;
    const encode = async (draft: Draft): Promise<void> => {
      signal.throwIfAborted();
      written = await writeItems((spooling) => items.sort({}, spooling), schema, this.#format, draft, signal);
    };
    await this.#place.replace({
      fill: (draft) => this.#encoding.run(() => encode(draft)),
      fence: async (upload) => {
        await this.#save({ upload, isOwn: this.#position.isOwn || written !== undefined });
        signal.throwIfAborted();
      },
      upload: this.#position.upload,
      isFirst: !this.#position.isOwn,
      signal,
    });
    return written!;
  }
}

/** `place` is a path or an s3:// URL. */
export async function snapshotSink(place: string, context: SinkContext, claims: Claims): Promise<Sink> {
  const format = formatOf(place)!;
  const encoding = encodings.get(claims) ?? new Mutex();
  encodings.set(claims, encoding);
  if (isS3Url(place)) {
    claims.add(place);
    const { InS3 } = await import('./in-s3.js');
    return new SnapshotSink(new InS3(place, mediaTypeOf(format), context), format, context, encoding);
  }
  const file = await locate(place).catch((error: unknown) => {
    throw refusal(place, error);
  });
  claims.add(file);
  return new SnapshotSink(new OnDisk(file, journalsOf(format.format), context), format, context, encoding);
}
