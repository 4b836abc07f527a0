/** Lets a limited number of tasks run at once. The others wait in order. */
export class Slots {
  readonly #waiting: { limit: number; begin: () => void }[] = [];
  #taken = 0;

  get idle(): boolean {
    return this.#taken === 0;
  }

  async run<Result>(limit: number, task: () => Promise<Result>): Promise<Result> {
    await new Promise<void>((begin) => {
      this.#waiting.push({ limit, begin });
      this.#admit();
    });
    try {
      return await task();
    } finally {
      this.#taken--;
      this.#admit();
    }
  }

  #admit(): void {
    while (this.#taken < (this.#waiting[0]?.limit ?? 0)) {
      this.#taken++;
      this.#waiting.shift()!.begin();
    }
  }
}
