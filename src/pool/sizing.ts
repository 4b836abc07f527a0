// How many threads get new jobs. Only CPU counts: a thread can wait for any number of responses at once.

const BUSY = 0.7;
/** Well below `BUSY`, so that a thread that has just been dropped is not needed again at once. */
const RELAXED = 0.5;
/** A burst that is over sooner would be over before a new thread had started. */
const SAMPLES_TO_GROW = 2;
const SAMPLES_TO_SHRINK = 10;

/** How much of the last core the process must leave unused. The use comes in bursts, so this is a mean over a window. */
const MOSTLY_FREE = 0.75;
const WINDOW = { least: 5, most: 30 };
/** Work that has lasted this long will probably last long enough in any case. */
const LASTING_SAMPLES = 400;

export interface ThreadUse {
  /** From 0 to 1. */
  readonly load: number;
  readonly openCount: number;
}

/**
 * Whether a worker should have the machine's last core, which the main thread, LevelDB and the compiler use too.
 * A thread takes seconds of CPU to warm up, and is slow to repay that on a core that it shares.
 */
class LastCore {
  /** Rises with each busy sample, and falls with each other one. */
  #samples = 0;
  #free = 0;

  get isWorthTaking(): boolean {
    return (this.#samples >= WINDOW.least && this.#free > MOSTLY_FREE) || this.#samples >= LASTING_SAMPLES;
  }

  noteBusy(free: number): void {
    this.#samples = Math.min(this.#samples + 1, LASTING_SAMPLES);
    this.#free += (free - this.#free) / Math.min(this.#samples, WINDOW.most);
  }

  noteCalm(): void {
    this.#samples = Math.max(this.#samples - 1, 0);
  }
}

export class Sizing {
  #busySamples = 0;
  #relaxedSamples = 0;
  readonly #lastCore = new LastCore();

  constructor(private readonly cores: number) {}

  /** Takes one sample of the threads that get jobs, and of how many cores the whole process has kept busy. */
  advise(threads: readonly ThreadUse[], coresUsed: number): 'grow' | 'shrink' | 'keep' {
    const load = threads.reduce((sum, thread) => sum + thread.load, 0);
    this.#busySamples = load > BUSY * threads.length ? this.#busySamples + 1 : 0;
    this.#relaxedSamples = load < RELAXED * (threads.length - 1) ? this.#relaxedSamples + 1 : 0;
    const hasOtherCore = threads.length + 1 < this.cores;
    if (this.#busySamples > 0 && !hasOtherCore) this.#lastCore.noteBusy(this.cores - coresUsed);
    else this.#lastCore.noteCalm();

    const hasCore = hasOtherCore || this.#lastCore.isWorthTaking;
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
