// How many threads get new jobs. Only CPU counts: a thread can wait for any number of responses at once.
import { LastCore, type Pace } from './last-core.js';

const BUSY = 0.7;
/** Well below `BUSY`, so that a thread that has just been dropped is not needed again at once. */
const RELAXED = 0.5;
/** A burst that is over sooner would be over before a new thread had started. */
const SAMPLES_TO_GROW = 2;
const SAMPLES_TO_SHRINK = 10;

export interface ThreadUse {
  /** From 0 to 1. */
  readonly load: number;
  readonly openCount: number;
}

export class Sizing {
  #busySamples = 0;
  #relaxedSamples = 0;
  readonly #lastCore = new LastCore();

  constructor(private readonly cores: number) {}

  /** Takes one sample of the threads that get jobs. */
  advise(threads: readonly ThreadUse[], pace: Pace): 'grow' | 'shrink' | 'keep' {
    const load = threads.reduce((sum, thread) => sum + thread.load, 0);
    this.#busySamples = load > BUSY * threads.length ? this.#busySamples + 1 : 0;
    this.#relaxedSamples = load < RELAXED * (threads.length - 1) ? this.#relaxedSamples + 1 : 0;
    if (this.#busySamples > 0) this.#lastCore.noteBusy(pace);
    else this.#lastCore.noteCalm();

    const hasCore = threads.length + 1 < this.cores || this.#lastCore.isWorthTaking;
    const hasWorkToShare = threads.some(({ openCount }) => openCount > 1);
    if (this.#busySamples >= SAMPLES_TO_GROW && hasWorkToShare && hasCore) {
      this.#busySamples = 0;
      return 'grow';
    }
    if (this.#relaxedSamples < SAMPLES_TO_SHRINK) return 'keep';
    this.#relaxedSamples = 0;
    return 'shrink';
  }
}
