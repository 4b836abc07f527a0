// Results go to stdout, as JSON or for people. Remarks go to stderr.
import { once } from 'node:events';
import { StringDecoder } from 'node:string_decoder';
import type { Reply } from '../../protocol/call.js';
import { escapeLines } from '../../telemetry/escaping.js';
import { Table, type Columns } from './table.js';

/** Rows are printed this many at a time, and the first lot sets the columns' widths. */
const LOT = 500;

async function* lotsOf<Row>(rows: AsyncIterable<Row> | Iterable<Row>): AsyncGenerator<Row[]> {
  let lot: Row[] = [];
  for await (const row of rows) {
    if (lot.push(row) < LOT) continue;
    yield lot;
    lot = [];
  }
  if (lot.length > 0) yield lot;
}

export class Printer {
  constructor(readonly json: boolean) {}

  async lines(lines: readonly string[]): Promise<void> {
    if (lines.length > 0) await this.#write(escapeLines(`${lines.join('\n')}\n`));
  }

  object<Value>(value: Value, forPeople: (value: Value) => string | readonly string[]): Promise<void> {
    return this.lines([this.json ? JSON.stringify(value) : forPeople(value)].flat());
  }

  async list<Row>(rows: AsyncIterable<Row> | Iterable<Row>, columns: Columns<Row>, whenEmpty: string): Promise<void> {
    let table: Table<Row> | undefined;
    for await (const lot of lotsOf(rows)) {
      if (!this.json && !table) await this.lines([(table = new Table(columns, lot)).heading]);
      await this.lines(lot.map((row) => table?.line(row) ?? JSON.stringify(row)));
    }
    if (!this.json && !table) this.remark(whenEmpty);
  }

  /** Byte for byte, unless a terminal would get it. */
  async data(body: Reply['body']): Promise<void> {
    const decoder = new StringDecoder();
    for await (const chunk of body) {
      await this.#write(process.stdout.isTTY ? escapeLines(decoder.write(Buffer.from(chunk))) : chunk);
    }
  }

  remark(text: string): void {
    process.stderr.write(`${escapeLines(text)}\n`);
  }

  async #write(chunk: string | Uint8Array): Promise<void> {
    if (!process.stdout.write(chunk)) await once(process.stdout, 'drain');
  }
}
