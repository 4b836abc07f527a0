// The `concurrency` setting, shared fairly: a crawl may use all of it, until another one wants its share.
//
// Invariant: more than `total` jobs are open only where slow ones, beyond their crawl's share, stand in the way of
// another crawl's share. They can't be taken back, so that crawl gets its places on top until they end.
import { LIMITS } from '../model/limits.js';

export interface Share {
  /** How many jobs may start. If none, `wake` is called when one may. */
  available(): number;
  take(attempt: string): void;
  give(attempt: string): void;
  /** The crawl has no job to start just now. */
  satisfied(): void;
  /** Gives back all that it holds. */
  leave(): void;
}

interface Member {
  /** When each job began, the oldest first. */
  readonly open: Map<string, number>;
  wanting: boolean;
  readonly wake: () => void;
}

/** How many of its jobs beyond `share` began by that time. */
function slowExcess({ open }: Member, share: number, beganBy: number): number {
  let slow = 0;
  for (const began of open.values()) {
    if (began > beganBy || slow >= open.size - share) break;
    slow++;
  }
  return slow;
}

export class Capacity {
  #total: number;
  #open = 0;
  readonly #members = new Set<Member>();
  readonly #clock: () => number;
  /** Runs while a crawl waits for its share, as jobs turn slow by time alone. */
  #timer: NodeJS.Timeout | undefined;

  constructor(total: number, clock = (): number => performance.now()) {
    this.#total = total;
    this.#clock = clock;
  }

  resize(total: number): void {
    this.#total = total;
    this.#wakeWanting();
  }

  join(wake: () => void): Share {
    const member: Member = { open: new Map(), wanting: false, wake };
    this.#members.add(member);
    return {
      available: () => {
        const room = this.#roomFor(member);
        member.wanting ||= room === 0;
        return room;
      },
      take: (attempt) => {
        member.open.set(attempt, this.#clock());
        this.#open++;
        if (this.#members.size > 1) this.#wakeWanting(member);
      },
      give: (attempt) => {
        if (member.open.delete(attempt)) this.#open--;
        this.#wakeWanting(member);
      },
      satisfied: () => {
        if (!member.wanting) return;
        member.wanting = false;
        this.#wakeWanting(member);
      },
      leave: () => {
        this.#open -= member.open.size;
        member.open.clear();
        this.#members.delete(member);
        this.#wakeWanting();
      },
    };
  }

  /** A free place goes to a crawl that holds the fewest, among those that want one. */
  #roomFor(member: Member): number {
    const held = member.open.size;
    const free = this.#total - this.#open;
    let owed = 0;
    let active = 0;
    for (const other of this.#members) {
      if (other.wanting && other.open.size < held) owed += held - other.open.size;
      if (other === member || other.wanting || other.open.size > 0) active++;
    }
    if (free > owed) return free - owed;

    const share = Math.floor(this.#total / active);
    const lacking = Math.max(share, 1) - held;
    if (lacking <= 0 || this.#total === 0) return 0;
    const beganBy = this.#clock() - LIMITS.slowRequest.value;
    let room = free - owed;
    for (const other of this.#members) if (other !== member) room += slowExcess(other, share, beganBy);
    if (room <= 0 && !this.#timer) this.#timer = setTimeout(this.#lookAgain, LIMITS.slowRequest.value / 4).unref();
    return Math.max(0, Math.min(lacking, room));
  }

  readonly #lookAgain = (): void => {
    this.#timer = undefined;
    for (const member of this.#members) if (member.wanting && this.#roomFor(member) > 0) member.wake();
  };

  #wakeWanting(except?: Member): void {
    if (this.#open >= this.#total) return;
    for (const member of this.#members)
      if (member !== except && member.wanting && this.#roomFor(member) > 0) member.wake();
  }
}
