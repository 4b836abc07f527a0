// A place in a spider's `start`, which may be long, lazy or slow.
import { isPromise } from 'node:util/types';
import { formatDuration } from '../../src/model/units.js';
import { Mistake, within } from '../../src/spider/mistake.js';
import type { Params } from '../../src/spider/page.js';
import { refuse } from '../../src/spider/shapes.js';

type Entries = Iterator<unknown> | AsyncIterator<unknown>;
type Step = IteratorResult<unknown>;

export interface Patience {
  /** How long to go on once there is an entry to hand over, and how long while there is none. */
  readonly someMs: number;
  readonly noneMs: number;
  /** `start` fails when one entry takes longer. */
  readonly silenceMs: number;
}

const LATE = Symbol('late');

function iteratorOf(given: unknown): Entries {
  const source = typeof given === 'string' || given instanceof URL ? [given] : given;
  if (typeof source === 'object' && source !== null) {
    if (Symbol.asyncIterator in source) return (source as AsyncIterable<unknown>)[Symbol.asyncIterator]();
    if (Symbol.iterator in source) return (source as Iterable<unknown>)[Symbol.iterator]();
  }
  return within('start', () => refuse(given, 'the function to give a list of URLs'));
}

async function orLate(pending: Promise<Step>, ms: number): Promise<Step | typeof LATE> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<typeof LATE>((resolve) => (timer = setTimeout(resolve, Math.max(ms, 0), LATE)));
  return Promise.race([pending, late]).finally(() => clearTimeout(timer));
}

export class StartCursor {
  /** How many entries have been read. */
  position = 0;
  finished = false;
  readonly #open: () => unknown;
  #entries?: Entries;
  /** An entry that was asked for and has not come yet. */
  #waiting?: { readonly step: Promise<Step>; readonly since: number };

  constructor(start: ((crawl: { params: Params }) => unknown) | undefined, params: Params) {
    this.#open = () => (start ? start({ params }) : []);
  }

  /** Hands `take` up to `most` entries from `offset` on, or those that came in time. */
  async read(
    offset: number,
    most: number,
    patience: Patience,
    take: (entry: unknown, index: number) => void,
  ): Promise<void> {
    const began = performance.now();
    while (!this.finished && this.position < offset + most) {
      const leftMs = began + (this.position > offset ? patience.someMs : patience.noneMs) - performance.now();
      if (leftMs <= 0) return;
      const asked = this.#waiting?.step ?? this.#ask();
      const step = isPromise(asked) ? await this.#await(asked, leftMs, patience.silenceMs) : asked;
      if (step === LATE) return;
      if (step.done) this.finished = true;
      else if (this.position++ >= offset) take(step.value, this.position - 1);
    }
  }

  /** Lets a generator release what it holds, such as a file or a connection. */
  close(): void {
    Promise.resolve()
      .then(() => this.#entries?.return?.())
      .catch(() => {});
  }

  #ask(): Step | Promise<Step> {
    if (this.#entries) return this.#entries.next();
    const given = this.#open();
    const begin = (source: unknown): Step | Promise<Step> => (this.#entries = iteratorOf(source)).next();
    return isPromise(given) ? given.then(begin) : begin(given);
  }

  async #await(step: Promise<Step>, leftMs: number, silenceMs: number): Promise<Step | typeof LATE> {
    const { since } = (this.#waiting ??= { step, since: performance.now() });
    const result = await orLate(step, leftMs);
    if (result !== LATE) this.#waiting = undefined;
    else if (performance.now() - since > silenceMs)
      throw new Mistake(`no URL came for longer than stepTimeout (${formatDuration(silenceMs)})`, ['start']);
    return result;
  }
}
