// Messages to a coordinator: outcomes from workers, and control requests and answers from other coordinators.
// They are rows, as BullMQ's own events can be missed. A notification only says when to look.
import { randomUUID } from 'node:crypto';
import { messageOf } from '../model/errors.js';
import type { Log } from '../model/observer.js';
import type { Call } from '../protocol/call.js';
import type { Database } from './database.js';
import { batched, onAbort, pause } from './waiting.js';
import type { WireOutcome } from './wire.js';

const CHANNEL = 'crawld';
const MESSAGES_PER_READ = 64;
const RETRY_MS = 1000;

/** One part of an RPC reply. The first has the head. */
export interface ReplyPart {
  readonly number: number;
  readonly head?: { readonly status: number; readonly headers: Readonly<Record<string, string>> };
  readonly base64: string;
  readonly last?: true;
  /** The answer broke off. */
  readonly problem?: { readonly kind: string; readonly message: string };
}

/** A message may arrive twice. A call is named by its message's id. */
export type Message =
  | { readonly kind: 'outcomes'; readonly outcomes: readonly WireOutcome[] }
  /** A worker has joined, is draining or has left. */
  | { readonly kind: 'change' }
  | { readonly kind: 'call'; readonly from: string; readonly epoch: number; readonly call: Call }
  | { readonly kind: 'part'; readonly callId: string; readonly part: ReplyPart }
  /** The recipient doesn't lead in that epoch, or is stepping down, and has done nothing. */
  | { readonly kind: 'declined'; readonly callId: string }
  /** The caller has room for the part with this number. */
  | { readonly kind: 'more'; readonly callId: string; readonly number: number }
  | { readonly kind: 'hang up'; readonly callId: string };

export interface Envelope {
  readonly id: string;
  /** How long it has waited, at least. */
  readonly ageMs: number;
}

/** It waits for the disk. If a crash undid an outcome whose batch was then marked done, the leader would wait for ever. */
export async function send(
  database: Database,
  recipient: string,
  message: Message,
  { id = randomUUID(), signal }: { id?: string; signal?: AbortSignal } = {},
): Promise<void> {
  await database.query(
    `with sent as (insert into crawld.messages values ($1, $2, $3) on conflict do nothing)
     select pg_notify('${CHANNEL}', $2), set_config('synchronous_commit', 'on', true)`,
    [id, recipient, Buffer.from(JSON.stringify(message))],
    signal,
  );
}

/** Deletes a message, and tells whether it was still there. */
export async function withdraw(database: Database, id: string, signal: AbortSignal): Promise<boolean> {
  const { rows } = await database.query('delete from crawld.messages where id = $1 returning id', [id], signal);
  return rows.length > 0;
}

export class Mailbox {
  /** Handled, and not yet known to be deleted. */
  #handled: string[] = [];
  #lateRead: NodeJS.Timeout | undefined;
  /** Resolves when all that was sent before the call has been handled. */
  readonly check: () => Promise<void>;

  /** It is open until `signal` is aborted. */
  constructor(
    private readonly database: Database,
    private readonly owner: string,
    private readonly handle: (message: Message, envelope: Envelope) => void,
    private readonly signal: AbortSignal,
    private readonly log: Log,
  ) {
    const read = batched<void>(() => this.#read().catch(this.#logFailure));
    this.check = () => read();
    void this.#keepListening();
  }

  async #keepListening(): Promise<void> {
    while (!this.signal.aborted) {
      await this.#listen().catch(this.#logFailure);
      await pause(RETRY_MS / 10, this.signal);
    }
  }

  /** Resolves when the connection ends. */
  async #listen(): Promise<void> {
    const client = await this.database.connect();
    let unlisten: (() => void) | undefined;
    try {
      await new Promise<void>((resolve) => {
        unlisten = onAbort(this.signal, resolve);
        client.on('error', () => resolve());
        client.on('notification', ({ payload }) => void (payload === this.owner && this.check()));
        client.query(`listen ${CHANNEL}`).then(this.check, () => resolve());
      });
    } finally {
      unlisten?.();
      client.release(true);
    }
  }

  /** A message is deleted only by the next read, so none is lost with an answer that never arrived. */
  async #read(): Promise<void> {
    for (let count = MESSAGES_PER_READ; count === MESSAGES_PER_READ; count = this.#handled.length) {
      const { rows } = await this.database.query<Envelope & { body: string }>(
        `with handled as (delete from crawld.messages where id = any($2::uuid[]))
         select id, encode(body, 'base64') as body, (extract(epoch from clock_timestamp() - sent_at) * 1000)::float8 as "ageMs"
         from crawld.messages, set_config('synchronous_commit', 'off', true)
         where recipient = $1 and id <> all($2::uuid[]) order by sent_at limit ${MESSAGES_PER_READ}`,
        [this.owner, this.#handled],
        this.signal,
      );
      this.#handled = rows.map(({ id }) => id);
      for (const row of rows) this.handle(JSON.parse(Buffer.from(row.body, 'base64').toString()) as Message, row);
    }
    clearTimeout(this.#lateRead);
    if (this.#handled.length > 0) this.#lateRead = setTimeout(() => void this.check(), RETRY_MS).unref();
  }

  readonly #logFailure = async (error: unknown): Promise<void> => {
    if (this.signal.aborted) return;
    this.log.warn({}, `The cluster's messages could not be read: ${messageOf(error)}`);
    await pause(RETRY_MS, this.signal);
  };
}
