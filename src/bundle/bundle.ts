// Turns a spider into a bundle, which any thread or machine can run without the user's files.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import { UsageError } from '../model/errors.js';
import { digest } from '../model/identity.js';
import type { Bundle } from '../model/outline.js';
import { isRecord } from '../spider/shapes.js';
import { readTextFile } from '../model/text-file.js';

const DECLARED = /\.(ya?ml|json)$/i;
const CODE = /\.[cm]?[jt]s$/i;

/** Raise one when that spider's results change, so that stored pages are read again. */
const BUILTIN_EDITIONS = { site: 1, images: 1, select: 1 };

function sealed({ format, code, file, behaviour }: Omit<Bundle, 'hash'>): Bundle {
  return { hash: digest(JSON.stringify([format, code, file, behaviour])), format, code, file, behaviour };
}

function checkFileName(file: string): void {
  if (DECLARED.test(file) || CODE.test(file)) return;
  throw new UsageError(`${file} is not a spider. A spider's file ends in .ts, .js, .yaml or .json.`);
}

/** The order of a rule's keys is formatting. That of steps and fields is not, nor that of what is sent or handed on. */
function inOneOrder(value: unknown, keysAreNames = false): unknown {
  if (Array.isArray(value)) return value.map((member) => inOneOrder(member));
  if (!isRecord(value)) return value;
  if (keysAreNames) return { names: Object.entries(value).map(([name, rule]) => [name, inOneOrder(rule)]) };
  // What is watched changes no result.
  const keys = Object.keys(value)
    .filter((key) => key !== 'watch')
    .sort();
  const below = (key: string): unknown =>
    /^(data|form|json|headers|cookies)$/.test(key)
      ? value[key]
      : inOneOrder(value[key], key === 'steps' || key === 'fields');
  return Object.fromEntries(keys.map((key) => [key, below(key)]));
}

async function bundleDeclared(text: string, file: string): Promise<Bundle> {
  const { readDocument } = await import('../spider/declared/document.js');
  const { value } = readDocument(text, file);
  const meaning = isRecord(value) ? { ...value, settings: undefined, $schema: undefined } : value;
  return sealed({ format: 'declared', code: text, file, behaviour: digest(JSON.stringify(inOneOrder(meaning))) });
}

async function bundleCode(text: string, file: string, onDisk: boolean): Promise<Bundle> {
  const { buildModule } = await import('./module.js');
  return sealed({ format: 'module', file, ...(await buildModule(text, file, onDisk)) });
}

/** Throws a `UsageError` for a file that can't be read or parsed. Whether it is a sound spider, `describeSpider` says. */
export async function bundleFile(file: string): Promise<Bundle> {
  checkFileName(file);
  const text = readTextFile(file);
  return DECLARED.test(file) ? bundleDeclared(text, file) : bundleCode(text, file, true);
}

/** As `bundleFile`, for a spider that lies in no folder. Its code can import only `crawld` and Node's own modules. */
export async function bundleText(written: string, fileName: string): Promise<Bundle> {
  checkFileName(fileName);
  const text = written.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
  return DECLARED.test(fileName) ? bundleDeclared(text, fileName) : bundleCode(text, fileName, false);
}

export function builtinBundle(name: keyof typeof BUILTIN_EDITIONS): Bundle {
  const behaviour = digest(`${name} ${BUILTIN_EDITIONS[name]}`);
  return sealed({ format: 'builtin', code: name, file: `the ${name} spider`, behaviour });
}

/** Puts the bundle where threads look for it. It appears whole or not at all, and a damaged copy is replaced. */
export async function installBundle(bundleFolder: string, bundle: Bundle): Promise<void> {
  if (!/^[\w-]+$/.test(bundle.hash)) throw new UsageError("The spider's bundle has a malformed hash.");
  const target = path.join(bundleFolder, bundle.hash);
  const json = JSON.stringify(bundle);
  if ((await fs.readFile(target, 'utf8').catch(() => undefined)) === json) return;
  await fs.mkdir(bundleFolder, { recursive: true });
  const partial = `${target}.${randomUUID()}`;
  try {
    await fs.writeFile(partial, json, { mode: 0o600, flush: true });
    await fs.rename(partial, target);
  } finally {
    await fs.rm(partial, { force: true });
  }
}
