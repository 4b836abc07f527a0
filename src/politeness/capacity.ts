// The `concurrency` setting, shared fairly: a crawl may use all of it, until another one wants its share.

export interface Share {
  /** How many jobs may start. If none, `wake` is called when one may. */
  available(): number;
  take(): void;
  give(): void;
  /** The crawl has no job to start just now. */
  satisfied(): void;
  /** Gives back all that it holds. */
  leave(): void;
}

interface Member {
  open: number;
  wanting: boolean;
  readonly wake: () => void;
}

export class Capacity {
  #total: number;
  #open = 0;
  readonly #members = new Set<Member>();

  constructor(total: number) {
    this.#total = total;
  }

  resize(total: number): void {
    this.#total = total;
    this.#wakeWanting();
  }

  join(wake: () => void): Share {
    const member: Member = { open: 0, wanting: false, wake };
    this.#members.add(member);
    const change = (by: number): void => {
      member.open += by;
      this.#open += by;
    };
    return {
      available: () => {
        const room = this.#roomFor(member);
        member.wanting ||= room === 0;
        return room;
      },
      take: () => {
        change(1);
        if (this.#members.size > 1) this.#wakeWanting(member);
      },
      give: () => {
        change(-1);
        this.#wakeWanting(member);
      },
      satisfied: () => {
        if (!member.wanting) return;
        member.wanting = false;
        this.#wakeWanting(member);
      },
      leave: () => {
        change(-member.open);
        this.#members.delete(member);
        this.#wakeWanting();
      },
    };
  }

  /** A free place goes to a crawl that holds the fewest, among those that want one. */
  #roomFor(member: Member): number {
    const free = this.#total - this.#open;
    let owed = 0;
    for (const other of this.#members) if (other.wanting && other.open < member.open) owed += member.open - other.open;
    return Math.max(0, free - owed);
  }

  #wakeWanting(except?: Member): void {
    if (this.#open >= this.#total) return;
    for (const member of this.#members)
      if (member !== except && member.wanting && this.#roomFor(member) > 0) member.wake();
  }
}
