// Bundles a code spider and its imports into one ES module.
import fs from 'node:fs';
import { isBuiltin, type SourceMapPayload } from 'node:module';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { build, type BuildFailure, type Loader, type Message, type Metafile, type Plugin } from 'esbuild';
import { UsageError } from '../model/errors.js';
import { attachNotes } from '../spider/source-notes.js';
import { behaviourOf, type SourceFile } from './behaviour.js';
import { surveySpider } from './survey.js';
import { parseSource } from './syntax.js';
import { readTextFile } from '../model/text-file.js';

const HERE = '__crawld_here';
const REQUIRE = `import { createRequire as __crawld_require } from 'node:module'; const require = __crawld_require`;

/** Gives each file its own path, so that it finds what lies beside it. On its first line, so that lines keep their numbers. */
function withOwnPath(text: string, filename: string): string {
  if (!/import\.meta|__dirname|__filename/.test(text)) return text;
  const own = { url: pathToFileURL(filename).href, filename, dirname: path.dirname(filename) };
  return `var ${HERE} = ${JSON.stringify(own)};${text.replace(/^#!/, '//')}`;
}

const loaderOf = (file: string): Loader => (/\.json$/i.test(file) ? 'json' : /ts$/i.test(file) ? 'ts' : 'js');

function sourcePlugin(entry: string, texts: Map<string, string>, onDisk: boolean): Plugin {
  return {
    name: 'crawld',
    setup(bundler) {
      bundler.onResolve({ filter: /^crawld$/ }, () => ({ path: 'crawld', namespace: 'api' }));
      bundler.onLoad({ filter: /^/, namespace: 'api' }, () => ({ contents: 'export const defineSpider = (s) => s;' }));
      bundler.onResolve({ filter: /^/ }, ({ kind, path: name }) => {
        if (kind === 'entry-point') return { path: entry };
        if (onDisk || isBuiltin(name)) return undefined;
        return { errors: [{ text: `a spider sent as text can't import "${name}". Add it with crawlctl instead` }] };
      });
      bundler.onLoad({ filter: /\.([cm]?[jt]s|json)$/i, namespace: 'file' }, ({ path: file }) => {
        // The user can't fix a package, so it is read as Node reads it.
        const text = texts.get(file) ?? readTextFile(file, { fatal: !file.split(path.sep).includes('node_modules') });
        texts.set(file, text);
        const loader = loaderOf(file);
        return { contents: loader === 'json' ? text : withOwnPath(text, file), loader };
      });
    },
  };
}

function explainFailure({ text, location }: Message, file: string): string {
  const where = location
    ? `${path.join(path.dirname(file), location.file)}:${location.line}:${location.column + 1}`
    : file;
  const missing = /^Could not resolve "(.*)"/.exec(text)?.[1];
  if (missing === undefined) return `${where}: ${text.replace('"api:crawld"', '"crawld"').replace(/\.$/, '')}.`;
  return `${where}: ${text}. ${/^[./]/.test(missing) ? 'Check the path.' : 'Install it with npm, beside the spider.'}`;
}

/** In the order that imports reach them, which no folder's name affects. */
function sourcesOf({ inputs, outputs }: Metafile, folder: string, texts: Map<string, string>): SourceFile[] {
  const reached = new Set(Object.values(outputs).flatMap(({ entryPoint }) => entryPoint ?? []));
  for (const name of reached) {
    for (const imported of inputs[name]?.imports ?? []) if (!imported.external) reached.add(imported.path);
  }
  return [...reached].flatMap((name) => {
    const file = path.resolve(folder, name);
    const text = texts.get(file) ?? (fs.existsSync(file) ? fs.readFileSync(file, 'latin1') : undefined);
    return text === undefined ? [] : [{ name, text }];
  });
}

export async function buildModule(
  text: string,
  file: string,
  onDisk: boolean,
): Promise<{ code: string; behaviour: string }> {
  const folder = onDisk ? fs.realpathSync(path.dirname(file)) : path.resolve('/');
  const entry = path.join(folder, path.basename(file));
  const texts = new Map([[entry, text]]);
  const { outputFiles, metafile } = await build({
    entryPoints: [entry],
    absWorkingDir: folder,
    outfile: path.join(folder, 'bundle.mjs'),
    write: false,
    bundle: true,
    metafile: true,
    platform: 'node',
    format: 'esm',
    target: 'node20',
    logLevel: 'silent',
    // Comments are where people leave passwords, so none reaches the bundle.
    minifyWhitespace: true,
    legalComments: 'none',
    sourcemap: 'external',
    sourcesContent: false,
    banner: { js: `${REQUIRE}(${JSON.stringify(entry)});` },
    define: {
      'import.meta.url': `${HERE}.url`,
      'import.meta.dirname': `${HERE}.dirname`,
      'import.meta.filename': `${HERE}.filename`,
      __dirname: `${HERE}.dirname`,
      __filename: `${HERE}.filename`,
    },
    plugins: [sourcePlugin(entry, texts, onDisk)],
  }).catch((failure: unknown) => {
    const [first] = (failure as Partial<BuildFailure>).errors ?? [];
    throw first ? new UsageError(explainFailure(first, file)) : failure;
  });

  const output = (ending: string): string => outputFiles.find((made) => made.path.endsWith(ending))!.text;
  const program = parseSource(text, file);
  const notes = { ...surveySpider(program), map: JSON.parse(output('.map')) as SourceMapPayload };
  const [, ...imports] = sourcesOf(metafile, folder, texts);
  return { code: attachNotes(output('.mjs'), notes), behaviour: behaviourOf(program ?? text, imports) };
}
