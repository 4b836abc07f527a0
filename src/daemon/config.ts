// The config file of `crawld serve`: its shape, and errors that name the line.
import path from 'node:path';
import { isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit, type Document } from 'yaml';
import { z } from 'zod';
import { parseStartUrl } from '../bundle/start-url.js';
import { parseAddress } from '../model/address.js';
import { messageOf, UsageError } from '../model/errors.js';
import type { JsonValue } from '../model/json.js';
import { resolveSettings, type WrittenSettings } from '../model/settings.js';
import { didYouMean } from '../model/suggest.js';
import { readTextFile } from '../model/text-file.js';
import { checkName } from './naming.js';
import { valueOfFile, valueOfVariable } from './secret-source.js';

export interface DeclaredCrawl {
  readonly name: string;
  /** `FILE:LINE`, for messages. */
  readonly place: string;
  readonly spider?: string;
  readonly start?: readonly string[];
  readonly urls?: string;
  readonly out: readonly string[];
  readonly changes?: string;
  readonly params: Readonly<Record<string, string>>;
  readonly secrets: readonly string[];
  readonly settings: WrittenSettings;
  readonly schedule?: string;
  readonly timezone?: string;
  readonly owner?: string;
  readonly folder: string;
}

/** Paths are absolute. */
export interface Config {
  readonly state?: string;
  readonly listen?: string;
  readonly tls?: { readonly cert: string; readonly key: string };
  readonly metrics?: string;
  readonly cluster?: string;
  readonly settings: WrittenSettings;
  readonly crawls: readonly DeclaredCrawl[];
}

type Place = readonly PropertyKey[];

const source = z.union([z.strictObject({ env: z.string() }), z.strictObject({ file: z.string() })]);
const line = z.string({ error: 'it must be text' }).min(1, 'it is empty');
const hideable = z.union([z.string(), source], { error: 'it must be text, {env: VARIABLE} or {file: FILE}' });
const mapOf = <Value extends z.ZodType>(value: Value) => z.record(z.string(), value, { error: 'it must be a map' });
const oneOrMore = <Value extends z.ZodType>(value: Value) =>
  z.preprocess((given) => (Array.isArray(given) ? given : [given]), z.array(value));
const fields = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.strictObject(shape, {
    error(issue) {
      if (issue.code !== 'unrecognized_keys')
        return `it must be a map, with keys such as ${Object.keys(shape).slice(0, 3).join(', ')}`;
      const [key = ''] = issue.keys;
      return `there is no such key.${didYouMean(key, Object.keys(shape)) || ` The keys are ${Object.keys(shape).join(', ')}`}`;
    },
  });

const crawlShape = fields({
  spider: line.optional(),
  start: oneOrMore(line).optional(),
  urls: line.optional(),
  out: oneOrMore(hideable).optional(),
  changes: line.optional(),
  params: mapOf(hideable).optional(),
  settings: mapOf(z.json()).optional(),
  schedule: line.optional(),
  timezone: line.optional(),
  owner: line.optional(),
});

const configShape = fields({
  settings: mapOf(z.json()).optional(),
  crawls: mapOf(crawlShape).optional(),
  state: line.optional(),
  listen: line.optional(),
  tls: fields({ cert: line, key: line }).optional(),
  metrics: line.optional(),
  cluster: hideable.optional(),
});

/** Leaves out the keys that have nothing after their colon. */
function withoutBlanks(_key: unknown, value: unknown): unknown {
  const isMapping = typeof value === 'object' && value !== null && !Array.isArray(value);
  if (!isMapping) return value;
  return Object.fromEntries(Object.entries(value).filter(([key, member]) => member !== '' || !BLANKABLE.has(key)));
}
const BLANKABLE = new Set(['settings', 'crawls', 'params']);

class ConfigFile {
  readonly folder: string;
  readonly #lines = new LineCounter();
  readonly #document: Document;

  constructor(private readonly file: string) {
    this.folder = path.dirname(path.resolve(file));
    // Every scalar stays text, so a param such as 007 or 1.10 keeps its spelling. Settings parse their own text.
    const options = { lineCounter: this.#lines, schema: 'failsafe', merge: true, prettyErrors: false } as const;
    this.#document = parseDocument(readTextFile(file), options);
  }

  shaped(): z.infer<typeof configShape> {
    const [flaw] = this.#document.errors;
    if (flaw) throw this.#flawAt(flaw.pos[0], flaw.message);
    visit(this.#document, {
      Alias: (_, alias) => {
        if (!alias.resolve(this.#document)) throw this.#flawAt(alias.range?.[0] ?? 0, 'There is no such alias');
      },
    });
    const written = this.at([], (): unknown => this.#document.toJS({ reviver: withoutBlanks }));
    const result = configShape.safeParse(written || {});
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
    const advice = /alias|reserved character/i.test(message) ? ' A value that starts with * or @ needs quotes.' : '';
    return new UsageError(`${this.file}:${this.#lines.linePos(offset).line}: ${message}.${advice}`);
  }

  #error(place: Place, message: string): UsageError {
    const where = place.length > 0 ? `${place.map(String).join('.')}: ` : '';
    return new UsageError(`${this.placeOf(place)}: ${where}${message.replace(/([^.?])$/, '$1.')}`);
  }
}

function declaredCrawl(file: ConfigFile, name: string, written: z.infer<typeof crawlShape>): DeclaredCrawl {
  const place = ['crawls', name];
  const { spider, start, urls, out = [], params = {} } = written;
  file.at(place, () => {
    checkName(name);
    if (!spider && !start?.length && !urls) throw new UsageError('it needs `spider`, `start` or `urls`');
  });
  return {
    ...written,
    name,
    place: file.placeOf(place),
    spider: file.path(spider),
    start: start?.map((url, index) => file.at([...place, 'start', index], () => parseStartUrl(url))),
    urls: file.path(urls),
    out: out.map((sink, index) => file.value<string>([...place, 'out', index], sink)),
    params: Object.fromEntries(
      Object.entries(params).map(([key, value]) => [key, file.value<string>([...place, 'params', key], value)]),
    ),
    secrets: Object.keys(params).filter((key) => typeof params[key] !== 'string'),
    settings: file.settings([...place, 'settings'], written.settings),
    folder: file.folder,
  };
}

/** Throws a `UsageError` that names the file, the line and the key. Spiders and sinks are not looked at yet. */
export function readConfig(fileName: string): Config {
  const file = new ConfigFile(fileName);
  const { state, listen, tls, metrics, cluster, settings, crawls = {} } = file.shaped();
  for (const [key, address] of Object.entries({ listen, metrics })) {
    if (address !== undefined) file.at([key], () => parseAddress(address, 'It'));
  }
  return {
    state: file.path(state),
    listen,
    tls: tls && { cert: file.path(tls.cert)!, key: file.path(tls.key)! },
    metrics,
    cluster: cluster && file.value<string>(['cluster'], cluster),
    settings: file.settings(['settings'], settings),
    crawls: Object.entries(crawls).map(([name, crawl]) => declaredCrawl(file, name, crawl)),
  };
}
