// Calls routes by name: over the socket, over TCP, or with no process running, on the state itself.
import { StringDecoder } from 'node:string_decoder';
import { setTimeout as sleep } from 'node:timers/promises';
import { LIMITS } from '../../model/limits.js';
import { REMARK_HEADER, type Reply } from '../../protocol/call.js';
import { Problem } from '../../protocol/problem.js';
import {
  routeNamed,
  type Input,
  type Output,
  type RouteGiving,
  type RouteName,
  type Shape,
} from '../../protocol/routes.js';
import type { OpenState } from './offline.js';
import { findState, hasStore, noProcess } from './state.js';
import { sendOverSocket, sendOverTcp } from './wire.js';

export interface Whereabouts {
  readonly state?: string;
  readonly url?: string;
  readonly ca?: string;
}

const RETRY_MS = 200;
/** A process that is starting or ending holds the state without serving it, and so does another crawlctl. */
const LOCK_PATIENCE_MS = 15_000;

async function* textOf({ body }: Reply): AsyncGenerator<string> {
  const decoder = new StringDecoder();
  for await (const chunk of body) yield typeof chunk === 'string' ? chunk : decoder.write(chunk);
}

async function jsonOf<Value>(reply: Reply): Promise<Value> {
  let text = '';
  for await (const part of textOf(reply)) text += part;
  try {
    return JSON.parse(text) as Value;
  } catch {
    throw foreign(reply);
  }
}

// A proxy in front of a restarting daemon answers 502 to 504.
const foreign = ({ status }: Reply): Problem =>
  new Problem(
    status >= 502 && status <= 504 ? 'unavailable' : 'refused',
    `The answer (status ${status}) is not crawld's. Check --url.`,
  );

export class Client {
  /** That of the last answer. */
  remark?: string;
  readonly #stateFolder: string;
  #state?: OpenState;
  #needsProcess = false;
  /** A process has taken a request of ours. */
  #reached = false;

  constructor(private readonly where: Whereabouts) {
    this.#stateFolder = findState(where.state);
  }

  /** This process has opened the state itself. */
  get offline(): boolean {
    return this.#state !== undefined;
  }

  async one<Name extends RouteGiving<'one'>>(name: Name, input: Input<Name>): Promise<Output<Name>> {
    return jsonOf(await this.#send(name, input));
  }

  async *lines<Name extends RouteGiving<'lines'>>(name: Name, input: Input<Name>): AsyncGenerator<Output<Name>> {
    let rest = '';
    for await (const part of textOf(await this.#send(name, input))) {
      const lines = part.split('\n');
      lines[0] = rest + lines[0];
      rest = lines.pop()!;
      for (const line of lines) yield JSON.parse(line) as Output<Name>;
    }
  }

  async file<Name extends RouteGiving<'file'>>(name: Name, input: Input<Name>): Promise<Reply['body']> {
    return (await this.#send(name, input)).body;
  }

  /** Tries `work` again while the daemon is away, as during a restart or a takeover. */
  async persist<Result>(work: () => Promise<Result>, onAbsence: (problem: Problem) => void): Promise<Result> {
    for (let absentSince: number | undefined; ; await sleep(RETRY_MS)) {
      const began = Date.now();
      try {
        return await work();
      } catch (error) {
        // A daemon that has never answered is more likely a wrong address than one that restarts.
        const expected = this.#reached || absentSince !== undefined || (this.offline && !this.#needsProcess);
        if (!(error instanceof Problem && error.kind === 'unavailable' && expected)) throw error;
        // The daemon can't come back while this process holds its state.
        await this.close();
        this.needProcess();
        if (absentSince === undefined || Date.now() - began > 10 * RETRY_MS) {
          absentSince = Date.now();
          onAbsence(error);
        }
        if (Date.now() - absentSince > LIMITS.daemonAbsence.value) throw error;
      }
    }
  }

  /** From now on, only a running process will do. */
  needProcess(): this {
    this.#needsProcess = true;
    return this;
  }

  async close(): Promise<void> {
    await this.#state?.close();
    this.#state = undefined;
  }

  async #send(name: RouteName, input: object): Promise<Reply> {
    const reply = await this.#deliver(name, input);
    this.remark = reply.headers[REMARK_HEADER] && decodeURIComponent(reply.headers[REMARK_HEADER]);
    if (reply.status === 200) return reply;
    const { error } = await jsonOf<Partial<Shape<'Problem'>>>(reply);
    throw error?.message ? new Problem(error.code, error.message) : foreign(reply);
  }

  async #deliver(name: RouteName, input: object): Promise<Reply> {
    const { url, ca } = this.where;
    const onReach = (): void => void (this.#reached = true);
    if (url !== undefined) return sendOverTcp(url, ca, name, input, onReach);
    const folder = this.#stateFolder;
    const needsProcess = this.#needsProcess || routeNamed(name).needsProcess;
    for (const began = Date.now(); !this.#state; await sleep(RETRY_MS)) {
      const reply = await sendOverSocket(folder, name, input, onReach);
      if (reply) return reply;
      if (needsProcess || !hasStore(folder)) throw noProcess(folder);
      const { openState } = await import('./offline.js');
      this.#state = await openState(folder, Date.now() - began > LOCK_PATIENCE_MS);
      if (this.#state) break;
    }
    if (needsProcess) throw noProcess(folder);
    return this.#state.send(name, input);
  }
}
