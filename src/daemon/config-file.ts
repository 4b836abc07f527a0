// The config file as a YAML document, whose errors name the line.
import path from 'node:path';
import { isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit, type Document } from 'yaml';
import type { z } from 'zod';
import { messageOf, UsageError } from '../model/errors.js';
import type { JsonValue } from '../model/json.js';
import { resolveSettings, type WrittenSettings } from '../model/settings.js';
import { readTextFile } from '../model/text-file.js';
import { configShape, source } from './config-shape.js';
import { valueOfFile, valueOfVariable } from './secret-source.js';

type Place = readonly PropertyKey[];

/** What a line that YAML refuses is likely to suffer from. The line is not quoted, as it may hold a secret. */
const ADVICE: readonly [line: RegExp, advice: string][] = [
  [/\u00a0/, 'The line has a no-break space. Type a plain one.'],
  [/^\s*```/, 'Remove the ``` lines around it.'],
  [/^\s*\/[/*]/, 'A comment starts with #.'],
  [/[:,[-]\s*[*@]/, 'A value that starts with * or @ needs quotes.'],
];

/** A key with `null` or nothing after its colon counts as left out. */
const withoutNulls = (_key: unknown, value: unknown): unknown => value ?? undefined;

export class ConfigFile {
  readonly folder: string;
  readonly #lines = new LineCounter();
  readonly #text: string;
  readonly #document: Document;

  constructor(private readonly file: string) {
    this.folder = path.dirname(path.resolve(file));
    // Every scalar but null stays text, so a param such as 007 or 1.10 keeps its spelling. Settings parse their own text.
    const options = { lineCounter: this.#lines, schema: 'failsafe', merge: true, prettyErrors: false } as const;
    this.#text = readTextFile(file);
    this.#document = parseDocument(this.#text, { ...options, customTags: ['null'] });
  }

  shaped(): z.infer<typeof configShape> {
    const [flaw] = this.#document.errors;
    if (flaw) throw this.#flawAt(flaw.pos[0], flaw.message);
    visit(this.#document, {
      Alias: (_, alias) => {
        if (!alias.resolve(this.#document)) throw this.#flawAt(alias.range?.[0] ?? 0, 'There is no such alias');
      },
    });
    const written = this.at([], (): unknown => this.#document.toJS({ reviver: withoutNulls }));
    // A save that went wrong must not stop every crawl at the next reload.
    if (!written) throw new UsageError(`${this.file} is empty. To declare no crawl, write \`crawls: {}\`.`);
    const result = configShape.safeParse(written);
    if (result.success) return result.data;
    const issue = result.error.issues[0]!;
    throw this.#error(issue.code === 'unrecognized_keys' ? [...issue.path, issue.keys[0]!] : issue.path, issue.message);
  }

  /** `FILE:LINE` of a key, or of the nearest one above it. */
  placeOf(place: Place): string {
    let node: unknown = this.#document.contents;
    let offset = 0;
    for (const step of place) {
      const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && key.value === step) : undefined;
      node = isSeq(node) ? node.items[Number(step)] : pair?.value;
      const start: unknown = pair?.key ?? node;
      if (isNode(start)) offset = start.range?.[0] ?? offset;
    }
    return `${this.file}:${this.#lines.linePos(offset).line}`;
  }

  /** Has an error of `read` name this place. */
  at<Value>(place: Place, read: () => Value): Value {
    try {
      return read();
    } catch (error) {
      throw this.#error(place, messageOf(error));
    }
  }

  path(written: string | undefined): string | undefined {
    return written && path.resolve(this.folder, written);
  }

  /** What stands there, or what `{env: …}` or `{file: …}` points to. */
  value<Value>(place: Place, written: Value | z.infer<typeof source>): Value | string {
    const { data } = source.safeParse(written);
    if (!data) return written as Value;
    return this.at(place, () => ('env' in data ? valueOfVariable(data.env) : valueOfFile(data.file, this.folder)));
  }

  settings(place: Place, written: Readonly<Record<string, JsonValue>> = {}): WrittenSettings {
    const entries = Object.entries(written).map(([name, given]): [string, JsonValue] => {
      const value = this.value<JsonValue>([...place, name], given);
      this.at([...place, name], () => resolveSettings({ [name]: value }));
      return [name, value];
    });
    return Object.fromEntries(entries);
  }

  #flawAt(offset: number, message: string): UsageError {
    const { line } = this.#lines.linePos(offset);
    const written = this.#text.split('\n')[line - 1] ?? '';
    const advice = ADVICE.find(([pattern]) => pattern.test(written))?.[1] ?? '';
    return new UsageError(`${this.file}:${line}: ${message}. ${advice}`.trim());
  }

  #error(place: Place, message: string): UsageError {
    const where = place.length > 0 ? `${place.map(String).join('.')}: ` : '';
    return new UsageError(`${this.placeOf(place)}: ${where}${message.replace(/([^.?])$/, '$1.')}`);
  }
}
