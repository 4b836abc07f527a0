// The notify protocol. Node has no Unix datagram sockets, so each message goes through `systemd-notify`.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { messageOf } from '../model/errors.js';
import type { Log } from '../model/observer.js';
import { Mutex } from '../model/mutex.js';

const TIMEOUT_MS = 10_000;
const FEEDS_A_PERIOD = 3;

/** It does nothing unless systemd has asked to be told. */
export class Systemd {
  readonly #socket = process.env.NOTIFY_SOCKET;
  readonly #messages = new Mutex();
  #watchdog?: NodeJS.Timeout;
  #failing = false;

  constructor(private readonly log: Log) {}

  /** Messages arrive in order. Never rejects. */
  async notify(...assignments: string[]): Promise<void> {
    if (!this.#socket) return;
    try {
      await this.#messages.run(() => promisify(execFile)('systemd-notify', assignments, { timeout: TIMEOUT_MS }));
      this.#failing = false;
    } catch (error) {
      if (!this.#failing) this.log.error({}, `systemd could not be notified: ${messageOf(error).trim()}`);
      this.#failing = true;
    }
  }

  /** Feeds the watchdog for as long as this thread turns and `probe` keeps resolving. */
  feedWatchdog(probe: () => Promise<unknown>): void {
    const { WATCHDOG_USEC: period, WATCHDOG_PID: pid } = process.env;
    if (!this.#socket || !(Number(period) > 0) || (pid && Number(pid) !== process.pid)) return;
    const feed = async (): Promise<void> => {
      try {
        await probe();
        await this.notify('WATCHDOG=1');
      } catch (error) {
        if (this.#watchdog) this.log.error({}, `The watchdog is not fed: ${messageOf(error)}`);
      }
      this.#watchdog?.refresh();
    };
    this.#watchdog = setTimeout(() => void feed(), Number(period) / 1000 / FEEDS_A_PERIOD).unref();
  }

  close(): void {
    clearTimeout(this.#watchdog);
    this.#watchdog = undefined;
  }
}
