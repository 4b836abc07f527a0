// The limit on requests to one IP address, over all names and crawls.
//
// Invariant: the requests open at an address never exceed the least limit among them. An address is in memory only while
// it has a request or a waiter, and a waiter costs nothing until it is called.
import { QueueMap } from '../model/bounded-map.js';

/** The places that one request takes: one at each address of its host, as any of them may be dialled. */
export interface Places {
  readonly addresses: readonly string[];
  readonly limit: number;
}

export interface Waiter {
  readonly crawl: string;
  readonly wake: () => void;
}

export interface AddressWait {
  /** How many of the crawl's hosts wait, at any address. */
  readonly hosts: number;
  /** The address at which most of them do, and its limit. */
  readonly address: string;
  readonly limit: number;
}

/** A place is kept this long for a waiter that was called. Its crawl may be paused, or have no room. */
const CALL_GRACE_MS = 100;
const IPV4_IN_IPV6 = /^::ffff:([\da-f]{1,4}):([\da-f]{1,4})$/;

/** One spelling for each address: no brackets or zone, and IPv4 as itself. */
export function canonicalAddress(written: string): string {
  if (!written.includes(':')) return written;
  const bare = written.replace(/^\[|(%.*|\])$/g, '');
  const address = URL.parse(`http://[${bare}]/`)?.hostname.slice(1, -1) ?? bare;
  const groups = IPV4_IN_IPV6.exec(address)?.slice(1);
  return groups?.flatMap((group) => [parseInt(group, 16) >> 8, parseInt(group, 16) & 255]).join('.') ?? address;
}

/** Whether a URL's host name is an IP address. The URL standard lets no domain end in a number. */
export const isAddress = (hostname: string): boolean => /^\[|^[\d.]+\d$/.test(hostname);

/** One crawl's waiters at one address. Only one is called at a time, so a crawl that doesn't come wastes one place at most. */
interface Line {
  /** Each with its limit, the longest waiting first. */
  readonly waiting: QueueMap<Waiter, number>;
  called?: { readonly waiter: Waiter; readonly timer: NodeJS.Timeout };
}

class Address {
  /** The limit of each open request. */
  readonly open: number[] = [];
  /** Requests that may be open, of which we will hear no outcome. */
  occupied = 0;
  /** By crawl, in the order of their turns. */
  lines: Map<string, Line> | undefined;

  room(limit: number): number {
    return this.occupied > 0 ? 0 : Math.min(limit, ...this.open) - this.open.length;
  }
}

export class AddressGate {
  readonly #addresses = new Map<string, Address>();
  /** The address at which each waiter waits. */
  readonly #waiters = new Map<Waiter, string>();
  /** They were called, and didn't come in time. In a busy crawl all are late, so they still go before the line. */
  readonly #late = new WeakSet<Waiter>();

  /** How many addresses are in memory. */
  get size(): number {
    return this.#addresses.size;
  }

  /** Takes the places, or else puts the waiter in line. It is woken when its turn comes. */
  tryTake(waiter: Waiter, { addresses, limit }: Places): boolean {
    const waitsAt = this.#waiters.get(waiter);
    const isCalled =
      this.#late.delete(waiter) || (waitsAt !== undefined && this.#lineOf(waiter, waitsAt).called?.waiter === waiter);
    const full = addresses.find((name) => {
      const address = this.#addresses.get(name);
      // Whoever has had a turn at one address doesn't queue again at the next, or two lines could pass it back and forth.
      return address !== undefined && (address.room(limit) <= 0 || (!isCalled && address.lines !== undefined));
    });
    if (full === undefined) for (const name of addresses) this.#address(name).open.push(limit);
    else if (!isCalled && waitsAt !== undefined && addresses.includes(waitsAt)) {
      this.#lineOf(waiter, waitsAt).waiting.set(waiter, limit);
      return false;
    }
    this.withdraw(waiter);
    if (full !== undefined) this.#join(waiter, full, limit);
    return full === undefined;
  }

  give({ addresses, limit }: Places): void {
    for (const name of addresses) {
      const { open } = this.#address(name);
      open.splice(open.lastIndexOf(limit), 1);
      this.#callNext(name);
    }
  }

  /** The waiter has no use for a place just now. */
  withdraw(waiter: Waiter): void {
    const name = this.#waiters.get(waiter);
    if (name === undefined) return;
    this.#waiters.delete(waiter);
    const line = this.#lineOf(waiter, name);
    if (!line.waiting.delete(waiter)) {
      clearTimeout(line.called!.timer);
      line.called = undefined;
    }
    if (line.waiting.size === 0 && !line.called) this.#address(name).lines!.delete(waiter.crawl);
    this.#callNext(name);
  }

  /** Keeps an address closed until the returned function is called. */
  occupy(name: string): () => void {
    this.#address(name).occupied++;
    return () => {
      this.#address(name).occupied--;
      this.#callNext(name);
    };
  }

  waitOf(crawl: string): AddressWait | undefined {
    if (this.#waiters.size === 0) return undefined;
    let hosts = 0;
    let longest = { address: '', limit: 0, size: 0 };
    for (const [address, { lines, open }] of this.#addresses) {
      const waiting = lines?.get(crawl)?.waiting;
      if (!waiting?.size) continue;
      hosts += waiting.size;
      if (waiting.size > longest.size)
        longest = { address, limit: Math.min(waiting.get(waiting.oldestKey!)!, ...open), size: waiting.size };
    }
    return hosts > 0 ? { hosts, address: longest.address, limit: longest.limit } : undefined;
  }

  #address(name: string): Address {
    return this.#addresses.get(name) ?? this.#addresses.set(name, new Address()).get(name)!;
  }

  #lineOf({ crawl }: Waiter, name: string): Line {
    const lines = (this.#address(name).lines ??= new Map<string, Line>());
    return lines.get(crawl) ?? lines.set(crawl, { waiting: new QueueMap() }).get(crawl)!;
  }

  #join(waiter: Waiter, name: string, limit: number): void {
    this.#waiters.set(waiter, name);
    this.#lineOf(waiter, name).waiting.set(waiter, limit);
    this.#callNext(name);
  }

  #passOver(waiter: Waiter): void {
    this.withdraw(waiter);
    this.#late.add(waiter);
  }

  /** Crawls take turns, so one with many hosts at the address doesn't keep out one with few. */
  #callNext(name: string): void {
    const address = this.#address(name);
    if (!address.lines?.size) {
      address.lines = undefined;
      if (address.open.length + address.occupied === 0) this.#addresses.delete(name);
      return;
    }
    const { lines } = address;
    const uncalled = [...lines].filter(([, { called }]) => !called);
    let kept = lines.size - uncalled.length;
    for (const [crawl, line] of uncalled) {
      const waiter = line.waiting.oldestKey!;
      if (address.room(line.waiting.get(waiter)!) <= kept++) return;
      line.waiting.delete(waiter);
      line.called = { waiter, timer: setTimeout(() => this.#passOver(waiter), CALL_GRACE_MS) };
      lines.delete(crawl);
      lines.set(crawl, line);
      waiter.wake();
    }
  }
}
