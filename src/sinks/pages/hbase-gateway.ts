// The calls to HBase's REST gateway. It reads a row key in a path as UTF-8, which would turn an MD5 into another key,
// so keys travel only in bodies: rows are read with scanners, and deleted with `check=delete`.
import { Agent, request } from 'undici';
import { codeOf } from '../../model/errors.js';
import { Mutex } from '../../model/mutex.js';
import type { Connection, ErrorKind } from '../sql/database.js';
import type { HbaseAddress } from './address.js';

/** Values by `family:qualifier`. */
export type Cells = Readonly<Record<string, string>>;

export interface HbaseRow {
  readonly key: Buffer;
  readonly cells: Cells;
}

/** From `start` up to, but not including, `end`. */
export interface RowRange {
  readonly start?: Buffer;
  readonly end?: Buffer;
}

interface CellSet {
  readonly Row: readonly { key: string; Cell: readonly { column: string; $?: string }[] }[];
}

export const CONNECTIONS = 8;
const CELLS_AT_ONCE = 5000;
const PUT_CHARACTERS = 2 * 2 ** 20;
const NOT_MODIFIED = 304;
const NOT_FOUND = 404;

/** By the table's URL. Sinks share the table of cursors, and two that start together would both find it missing. */
const creations = new Map<string, Mutex>();

const encode = (value: string | Buffer): string => Buffer.from(value).toString('base64');
const decode = (value = ''): string => Buffer.from(value, 'base64').toString();

const rowJson = (key: Buffer, cells: readonly (readonly [string, string])[]): string =>
  JSON.stringify({
    key: encode(key),
    Cell: cells.map(([column, value]) => ({ column: encode(column), $: encode(value) })),
  });

class GatewayError extends Error {
  constructor(
    readonly kind: ErrorKind,
    message: string,
  ) {
    super(message);
  }
}

function errorFor(status: number, text: string): GatewayError {
  // After the status in words comes a Java stack trace, whose first line has the cause.
  const cause = /^[\w.]*\.(\w+(?:Exception|Error)\b.{0,300})/m.exec(text)?.[1];
  const isInput = [401, 403, 404, 405].includes(status) || cause?.startsWith('NamespaceNotFound') || status < 400;
  const kind = isInput ? 'input' : status === 400 || status === 413 ? 'data' : 'refused';
  return new GatewayError(kind, `the gateway answers ${status}${cause ? ` (${cause})` : ''}`);
}

export class HbaseGateway implements Connection {
  readonly #address: HbaseAddress;
  readonly #agent: Agent;

  constructor(address: HbaseAddress, connectTimeout: number) {
    this.#address = address;
    this.#agent = new Agent({ connections: CONNECTIONS, connectTimeout });
  }

  /** Any web server would answer 404 for a table, so this asks for something that only the gateway has. */
  async connect(): Promise<void> {
    const { status, text } = await this.#call('GET', 'version', undefined, [NOT_FOUND]);
    if (status === NOT_FOUND || !/"@?(REST|JVM)"/.test(text))
      throw new GatewayError('input', "what answers there is not HBase's REST gateway");
  }

  /** `undefined` if there is no such table. */
  async families(table: string): Promise<string[] | undefined> {
    const { status, text } = await this.#call('GET', `${table}/schema`, undefined, [NOT_FOUND]);
    if (status === NOT_FOUND) return undefined;
    return (JSON.parse(text) as { ColumnSchema: { name: string }[] }).ColumnSchema.map(({ name }) => name);
  }

  /** Only if it is missing, as the gateway takes a table that exists offline to change it. */
  async create(table: string, families: readonly string[]): Promise<void> {
    const schema = { name: table, ColumnSchema: families.map((name) => ({ name, VERSIONS: '1' })) };
    const url = `${this.#address.url}/${table}`;
    const turns = creations.get(url) ?? new Mutex();
    creations.set(url, turns);
    try {
      await turns.run(async () => {
        if (await this.families(table)) return;
        await this.#call('POST', `${table}/schema`, JSON.stringify(schema), [NOT_MODIFIED]);
      });
    } finally {
      if (turns.idle) creations.delete(url);
    }
  }

  async put(table: string, rows: Iterable<HbaseRow>): Promise<void> {
    let [group, size]: [string[], number] = [[], 0];
    const send = (): Promise<unknown> => this.#call('PUT', `${table}/row`, `{"Row":[${group.join()}]}`);
    for (const { key, cells } of rows) {
      group.push(rowJson(key, Object.entries(cells)));
      if ((size += group.at(-1)!.length) < PUT_CHARACTERS) continue;
      await send();
      [group, size] = [[], 0];
    }
    if (group.length > 0) await send();
  }

  /** Tells whether the cell was `from`, and so is `to` now. */
  async swap(table: string, key: Buffer, column: string, from: string, to: string): Promise<boolean> {
    const row = rowJson(key, [
      [column, to],
      [column, from],
    ]);
    const { status } = await this.#call('PUT', `${table}/row?check=put`, `{"Row":[${row}]}`, [NOT_MODIFIED]);
    return status !== NOT_MODIFIED;
  }

  /** Deletes those families of the row, if it has the cell `having`. */
  async delete(table: string, key: Buffer, families: readonly string[], having: [string, string]): Promise<void> {
    const row = rowJson(key, [...families.map((family) => [family, ''] as const), having]);
    await this.#call('PUT', `${table}/row?check=delete`, `{"Row":[${row}]}`, [NOT_MODIFIED]);
  }

  /** Without `columns`, all of them. With `most`, it reads about that many cells, and the last row may be cut short. */
  async scan(
    table: string,
    { start, end }: RowRange,
    columns?: readonly string[],
    most = Infinity,
  ): Promise<HbaseRow[]> {
    const batch = Math.min(most, CELLS_AT_ONCE);
    const scanner = {
      startRow: start && encode(start),
      endRow: end && encode(end),
      column: columns?.map(encode),
      batch,
    };
    const { location } = await this.#call('POST', `${table}/scanner`, JSON.stringify({ ...scanner, maxVersions: 1 }));
    // Behind a proxy, the host in `Location` may be another.
    const path = `${table}/scanner/${location.split('/').at(-1)}`;
    const rows = new Map<string, Record<string, string>>();
    for (let read = 0, last = batch; last >= batch && read < most; read += last) {
      const { text } = await this.#call('GET', path);
      last = 0;
      for (const { key, Cell } of text === '' ? [] : (JSON.parse(text) as CellSet).Row) {
        const cells = Object.fromEntries(Cell.map(({ column, $ }) => [decode(column), decode($)]));
        rows.set(key, { ...rows.get(key), ...cells });
        last += Cell.length;
      }
    }
    await this.#call('DELETE', path, undefined, [NOT_FOUND]);
    return [...rows].map(([key, cells]) => ({ key: Buffer.from(key, 'base64'), cells }));
  }

  classify(error: unknown): ErrorKind {
    if (error instanceof GatewayError) return error.kind;
    return /CERT|SSL|UNABLE_TO_VERIFY/.test(codeOf(error) ?? '') ? 'refused' : 'down';
  }

  disconnect(): void {
    this.#agent.destroy().catch(() => undefined);
  }

  async #call(
    method: string,
    path: string,
    body?: string,
    accepted: readonly number[] = [],
  ): Promise<{ status: number; text: string; location: string }> {
    const { url, login } = this.#address;
    const headers = {
      accept: 'application/json',
      'content-type': body && 'application/json',
      // The gateway's guard against forged requests wants it, if that is on.
      'x-xsrf-header': 'crawld',
      authorization: login && `Basic ${encode(login)}`,
    };
    const response = await request(`${url}/${path}`, { method, headers, body, dispatcher: this.#agent });
    const [status, text] = [response.statusCode, await response.body.text()];
    if (status >= 300 && !accepted.includes(status)) throw errorFor(status, text);
    return { status, text, location: String(response.headers.location) };
  }
}
