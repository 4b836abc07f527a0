// The config file as a YAML document, whose errors name the line.
import path from 'node:path';
import type { z } from 'zod';
import { messageOf, UsageError } from '../../model/errors.js';
import type { JsonValue } from '../../model/json.js';
import { resolveSettings, type WrittenSettings } from '../../model/settings.js';
import { readTextFile } from '../../model/text-file.js';
import { YamlText } from '../../spider/yaml-text.js';
import { configSchema, source } from './schema.js';
import { credentialNamed, valueOfFile, valueOfVariable } from './secret-source.js';

type KeyPath = readonly PropertyKey[];

/** A key with `null` or nothing after its colon counts as left out. */
const withoutNulls = (_key: unknown, value: unknown): unknown => value ?? undefined;

export class ConfigFile {
  readonly folder: string;
  /** The systemd credentials that have been read. */
  readonly credentials = new Set<string>();
  readonly #yaml: YamlText;

  constructor(private readonly file: string) {
    this.folder = path.dirname(path.resolve(file));
    // Every scalar but null stays text, so a param such as 007 or 1.10 keeps its spelling. Settings parse their own text.
    this.#yaml = new YamlText(readTextFile(file), file, { schema: 'failsafe', customTags: ['null'] });
  }

  parse(): z.infer<typeof configSchema> {
    const written = this.#yaml.read(withoutNulls);
    // A save that went wrong must not stop every crawl at the next reload.
    if (!written) throw new UsageError(`${this.file} is empty. To declare no crawl, write \`crawls: {}\`.`);
    const result = configSchema.safeParse(written);
    if (result.success) return result.data;
    const issue = result.error.issues[0]!;
    throw this.#error(issue.code === 'unrecognized_keys' ? [...issue.path, issue.keys[0]!] : issue.path, issue.message);
  }

  /** `FILE:LINE` of a key, or of the nearest one above it. */
  locationOf(keyPath: KeyPath): string {
    return `${this.file}:${this.#yaml.lineOf(keyPath)}`;
  }

  /** Has an error of `read` name this key and its line. */
  at<Value>(keyPath: KeyPath, read: () => Value): Value {
    try {
      return read();
    } catch (error) {
      throw this.#error(keyPath, messageOf(error));
    }
  }

  path(written: string | undefined): string | undefined {
    return written && path.resolve(this.folder, written);
  }

  /** What stands there, or what `{env: …}` or `{file: …}` points to. */
  value<Value>(keyPath: KeyPath, written: Value | z.infer<typeof source>): Value | string {
    const { data } = source.safeParse(written);
    if (!data) return written as Value;
    if ('file' in data && credentialNamed(data.file)) this.credentials.add(data.file);
    return this.at(keyPath, () => ('env' in data ? valueOfVariable(data.env) : valueOfFile(data.file, this.folder)));
  }

  settings(keyPath: KeyPath, written: Readonly<Record<string, JsonValue>> = {}): WrittenSettings {
    const entries = Object.entries(written).map(([name, given]): [string, JsonValue] => {
      const value = this.value<JsonValue>([...keyPath, name], given);
      this.at([...keyPath, name], () => resolveSettings({ [name]: value }));
      return [name, value];
    });
    return Object.fromEntries(entries);
  }

  #error(keyPath: KeyPath, message: string): UsageError {
    const where = keyPath.length > 0 ? `${keyPath.map(String).join('.')}: ` : '';
    return new UsageError(`${this.locationOf(keyPath)}: ${where}${message.replace(/([^.?])$/, '$1.')}`);
  }
}
