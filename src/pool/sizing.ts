// How many threads get new jobs. Only CPU counts: a thread can wait for any number of responses at once.
import { availableParallelism } from 'node:os';

const BUSY = 0.7;
/** Well below `BUSY`, so that a thread that has just been dropped is not needed again at once. */
const RELAXED = 0.5;
/** A burst that is over sooner would be over before a new thread had started. */
const SAMPLES_TO_GROW = 2;
const SAMPLES_TO_SHRINK = 10;
/** A main thread that is busier than this takes so much of the last core that a worker there is slow to repay its start. */
const MAIN_NEEDS_CORE = 0.15;
/** The main thread's work comes in bursts, so its load is a mean over at least and at most this many busy samples. */
const MAIN_SAMPLES = { least: 5, most: 30 };
/** Work that has kept the threads busy for this long will probably last long enough even so. */
const SAMPLES_TO_SHARE_CORE = 200;

export interface ThreadUse {
  /** From 0 to 1. */
  readonly load: number;
  readonly openCount: number;
}

export class Sizing {
  #busySamples = 0;
  #relaxedSamples = 0;
  #mainLoad = 0;
  /** Rises with each busy sample, and falls with each other one. */
  #mainSamples = 0;

  constructor(private readonly cores = availableParallelism()) {}

  /** Takes one sample of the threads that get jobs, and of the main thread's load. */
  advise(threads: readonly ThreadUse[], mainLoad = 0): 'grow' | 'shrink' | 'keep' {
    const load = threads.reduce((sum, thread) => sum + thread.load, 0);
    this.#busySamples = load > BUSY * threads.length ? this.#busySamples + 1 : 0;
    this.#relaxedSamples = load < RELAXED * (threads.length - 1) ? this.#relaxedSamples + 1 : 0;
    if (this.#busySamples > 0) this.#noteMainLoad(mainLoad);
    else this.#mainSamples = Math.max(this.#mainSamples - 1, 0);

    const hasCore = threads.length + 1 < this.cores || this.#mainSparesCore;
    const hasWorkToShare = threads.some(({ openCount }) => openCount > 1);
    if (this.#busySamples >= SAMPLES_TO_GROW && hasWorkToShare && hasCore) {
      this.#busySamples = 0;
      return 'grow';
    }
    if (this.#relaxedSamples < SAMPLES_TO_SHRINK) return 'keep';
    this.#relaxedSamples = 0;
    return 'shrink';
  }

  get #mainSparesCore(): boolean {
    if (this.#mainSamples >= SAMPLES_TO_SHARE_CORE) return true;
    return this.#mainSamples >= MAIN_SAMPLES.least && this.#mainLoad < MAIN_NEEDS_CORE;
  }

  #noteMainLoad(load: number): void {
    this.#mainSamples = Math.min(this.#mainSamples + 1, SAMPLES_TO_SHARE_CORE);
    this.#mainLoad += (load - this.#mainLoad) / Math.min(this.#mainSamples, MAIN_SAMPLES.most);
  }
}
