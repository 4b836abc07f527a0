// Makes one ES module of a sink module and the user's files that it imports.
// Unlike a spider it stays on this machine, so packages are loaded where they are installed, native ones too.
import { isBuiltin } from 'node:module';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { build, type BuildFailure, type Plugin } from 'esbuild';
import { messageOf, UsageError } from '../../model/errors.js';
import { readTextFile } from '../../model/text-file.js';
import { packageFile } from '../../model/version.js';

const OWN_PACKAGE = packageFile('dist/src/index.js').href;

const installedPackages: Plugin = {
  name: 'installed-packages',
  setup(bundler) {
    bundler.onResolve({ filter: /^[^./]/ }, async ({ path: name, kind, resolveDir, pluginData }) => {
      if (pluginData === installedPackages || isBuiltin(name)) return undefined;
      if (name === 'crawld') return { path: OWN_PACKAGE, external: true };
      const found = await bundler.resolve(name, { kind, resolveDir, pluginData: installedPackages });
      if (!found.path.includes(`${path.sep}node_modules${path.sep}`)) return undefined;
      return { path: kind === 'require-call' ? found.path : pathToFileURL(found.path).href, external: true };
    });
  },
};

/** esbuild itself would replace bad bytes silently. */
const textFiles: Plugin = {
  name: 'text-files',
  setup(bundler) {
    bundler.onLoad({ filter: /\.([cm]?[jt]s|json)$/, namespace: 'file' }, ({ path: file }) => ({
      contents: readTextFile(file),
      loader: 'default',
    }));
  },
};

export async function bundleSink(file: string): Promise<string> {
  const url = JSON.stringify(pathToFileURL(file).href);
  const [name, folder] = [JSON.stringify(file), JSON.stringify(path.dirname(file))];
  try {
    const { outputFiles } = await build({
      entryPoints: [file],
      absWorkingDir: path.dirname(file),
      bundle: true,
      write: false,
      format: 'esm',
      platform: 'node',
      target: 'node20',
      conditions: [],
      logLevel: 'silent',
      plugins: [installedPackages, textFiles],
      banner: { js: `const require = (await import('node:module')).createRequire(${url});` },
      define: {
        'import.meta.url': url,
        'import.meta.filename': name,
        'import.meta.dirname': folder,
        __filename: name,
        __dirname: folder,
      },
    });
    return outputFiles[0]!.text;
  } catch (error) {
    const { location, text } = (error as Partial<BuildFailure>).errors?.[0] ?? { text: messageOf(error) };
    const where = location ? `${path.resolve(path.dirname(file), location.file)}:${location.line}` : file;
    throw new UsageError(`${where}: ${text}`);
  }
}
