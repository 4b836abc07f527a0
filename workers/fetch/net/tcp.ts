// Happy Eyeballs (RFC 8305). Node's own gives an address up when it starts on the next, which fails on a slow link.
import { connect, type Socket } from 'node:net';

const HEAD_START_MS = 250;
const MOST_ADDRESSES = 8;

/** The resolver's first choice, and then the two families in turn. */
export function inTurn(addresses: readonly string[]): string[] {
  const isFirstFamily = (address: string): boolean => address.includes(':') === addresses[0]!.includes(':');
  const first = addresses.filter(isFirstFamily);
  const second = addresses.filter((address) => !isFirstFamily(address));
  return addresses.flatMap((_, at) => [first[at] ?? [], second[at] ?? []].flat()).slice(0, MOST_ADDRESSES);
}

/** Connects to whichever address answers first. If none does, it rejects with an `AggregateError`. */
export function connectToAny(addresses: readonly string[], port: number, signal: AbortSignal): Promise<Socket> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const waiting = inTurn(addresses);
    const trying = new Set<Socket>();
    const errors: Error[] = [];
    let timer: NodeJS.Timeout | undefined;

    function stopTrying(): void {
      clearTimeout(timer);
      for (const socket of trying) socket.destroy();
      trying.clear();
    }

    function tryNext(): void {
      clearTimeout(timer);
      const host = waiting.shift();
      if (host === undefined) {
        if (trying.size === 0) reject(new AggregateError(errors));
        return;
      }
      const socket = connect({ host, port, noDelay: true, highWaterMark: 64 * 1024 } as { host: string; port: number });
      trying.add(socket);
      // It stays on the winner, so that an error before its next owner listens can't end the thread.
      socket.on('error', (error) => {
        if (!trying.delete(socket)) return;
        errors.push(error);
        tryNext();
      });
      socket.once('connect', () => {
        trying.delete(socket);
        stopTrying();
        // The steps that follow, a tunnel or a handshake, are under the same time limit.
        signal.addEventListener('abort', () => socket.destroy());
        resolve(socket);
      });
      if (waiting.length > 0) timer = setTimeout(tryNext, HEAD_START_MS);
    }

    signal.addEventListener('abort', () => {
      stopTrying();
      reject(signal.reason as Error);
    });
    tryNext();
  });
}
