const LATE_MS = 200;
const GRACE_MS = 1000;
const MOST_GRACES = 3;

/**
 * A time limit on the network. Steps share the thread, and while one computes no socket is read,
 * so a timer that fires late gives what has arrived meanwhile a chance before it blames the server.
 */
export class Deadline {
  readonly #onExpiry: () => void;
  #timer!: NodeJS.Timeout;
  #dueAt = 0;
  #graces = 0;

  constructor(ms: number, onExpiry: () => void) {
    this.#onExpiry = onExpiry;
    this.restart(ms);
  }

  restart(ms: number): void {
    this.cancel();
    this.#dueAt = performance.now() + ms;
    this.#timer = setTimeout(() => this.#fire(), ms);
  }

  cancel(): void {
    clearTimeout(this.#timer);
  }

  #fire(): void {
    if (performance.now() - this.#dueAt > LATE_MS && this.#graces++ < MOST_GRACES) this.restart(GRACE_MS);
    else this.#onExpiry();
  }
}
