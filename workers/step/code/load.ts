// Loads a code spider's bundle, and leads errors back to the user's own files.
import { SourceMap } from 'node:module';
import path from 'node:path';
import { UsageError } from '../../../src/model/errors.js';
import type { Bundle } from '../../../src/model/outline.js';
import { checkSpider, checkStepName } from '../../../src/spider/check.js';
import { Mistake, pathText } from '../../../src/spider/mistake.js';
import { detachNotes, type SourceNotes } from '../../../src/spider/source-notes.js';
import { checkCss, checkXPath } from '../../page/selection.js';
import { errorText } from '../error-text.js';
import type { LoadedSpider } from '../runtime.js';
import { confineSpiders } from './confine.js';

const DATA_URL = /data:text\/javascript;base64,[\w+/=]+/g;

function locator({ file, hash }: Bundle, notes: SourceNotes): Pick<LoadedSpider, 'placeOf' | 'traceBack'> {
  const frame = new RegExp(`spider-${hash}:(\\d+):(\\d+)`, 'g');
  let map: SourceMap | undefined;

  function originOf(line?: string, column?: string): { file: string; line: number; column: number } | undefined {
    const entry = (map ??= new SourceMap(notes.map)).findEntry(Number(line) - 1, Number(column) - 1);
    if (!('originalSource' in entry) || !entry.originalSource) return undefined;
    const source = path.join(path.dirname(file), decodeURI(entry.originalSource));
    return { file: source, line: entry.originalLine + 1, column: entry.originalColumn + 1 };
  }

  function placeInStack(stack: string): string | undefined {
    const origins = [...stack.matchAll(frame)].flatMap(([, line, column]) => originOf(line, column) ?? []);
    const places = origins.map((origin) => `${origin.file}:${origin.line}`);
    return places.find((place) => !place.includes('node_modules')) ?? places[0];
  }

  function placeOfPart({ path: keys }: Mistake): string {
    for (let length = keys.length; length >= 0; length--) {
      const name = pathText(keys.slice(0, length));
      if (Object.hasOwn(notes.lines, name)) return `${file}:${notes.lines[name]}`;
    }
    return file;
  }

  return {
    placeOf: (error) =>
      error instanceof Mistake
        ? placeOfPart(error)
        : (error instanceof Error && placeInStack(error.stack ?? '')) || file,
    traceBack: (stack) =>
      // A test runner may write stacks itself, with the module's URL in place of its name.
      stack.replace(DATA_URL, `spider-${hash}`).replace(frame, (bundled, line: string, column: string) => {
        const origin = originOf(line, column);
        return origin ? `${path.resolve(origin.file)}:${origin.line}:${origin.column}` : bundled;
      }),
  };
}

/** CommonJS that was compiled from an ES module has its default export one level down. */
function defaultExportOf({ default: exported }: { default?: unknown }): unknown {
  return typeof exported === 'object' && exported !== null && 'default' in exported ? exported.default : exported;
}

export async function loadModule(bundle: Bundle): Promise<LoadedSpider> {
  const { code, notes } = detachNotes(bundle.code);
  const source = locator(bundle, notes);
  confineSpiders(source);
  try {
    const named = Buffer.from(`${code}\n//# sourceURL=spider-${bundle.hash}`).toString('base64');
    const spider = checkSpider(defaultExportOf((await import(`data:text/javascript;base64,${named}`)) as object));
    const checks = { css: checkCss, xpath: checkXPath, step: (name: string) => checkStepName(name, spider.steps) };
    function audit(): void {
      for (const { kind, value, line } of notes.literals) {
        try {
          checks[kind](value);
        } catch (error) {
          throw new UsageError(errorText(error, { placeOf: () => `${bundle.file}:${line}` }));
        }
      }
    }
    return { spider, audit, ...source };
  } catch (error) {
    // Node quotes the module's URL in some errors, and that is the whole bundle.
    throw new UsageError(errorText(error, source).replace(DATA_URL, bundle.file));
  }
}
