// Builds dist/, one module for each source file. With --types it also writes the declarations of the public API.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { build } from 'esbuild';
import loadWabt from 'wabt';
import { buildConsole } from './build-console.js';

process.chdir(path.join(import.meta.dirname, '..'));

const sources = ['src', 'workers']
  .flatMap((folder) => fs.readdirSync(folder, { recursive: true }).map((file) => path.join(folder, file)))
  .filter((file) => file.endsWith('.ts') && !file.endsWith('.d.ts') && !file.startsWith('src/console/app/'));

fs.rmSync('dist', { recursive: true, force: true });
// Node reads the maps only under --enable-source-maps. A stack needs their positions, not a copy of the source.
const maps = { sourcemap: 'linked', sourcesContent: false };
const common = { ...maps, outdir: 'dist', outbase: '.', format: 'esm', target: 'node20', platform: 'node' };
await build({ ...common, entryPoints: sources });

// Loading some hundred modules one by one would be a third of a short run, so each program's entry is bundled as well.
const bundled = { ...common, bundle: true, splitting: true, packages: 'external' };
for (const entry of ['src/cli/crawld.ts', 'src/cli/crawlctl.ts', 'workers/worker.ts']) {
  await build({ ...bundled, entryPoints: [entry], chunkNames: `chunks/${path.basename(entry, '.ts')}/[name]-[hash]` });
}

for (const file of ['workers/entry.cjs', 'src/testing/entry.cjs', 'src/testing/load.cjs'])
  fs.copyFileSync(file, `dist/${file}`);

const TOKENIZER = 'workers/page/tokenizer/markup';
const tokenizer = (await loadWabt()).parseWat(`${TOKENIZER}.wat`, fs.readFileSync(`${TOKENIZER}.wat`, 'utf8'));
tokenizer.validate();
fs.writeFileSync(`dist/${TOKENIZER}.wasm`, tokenizer.toBinary({ write_debug_names: true }).buffer);

await buildConsole();

// unpdf has PDF.js without its character maps, and the whole package is too large to depend on for them.
fs.cpSync('node_modules/pdfjs-dist/cmaps', 'dist/workers/cmaps', { recursive: true });

for (const bin of Object.values(JSON.parse(fs.readFileSync('package.json', 'utf8')).bin)) {
  if (fs.existsSync(bin)) fs.chmodSync(bin, 0o755);
}

if (process.argv.includes('--types')) {
  const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
  execFileSync(process.execPath, [tsc, '-p', '.ci/tsconfig.types.json'], { stdio: 'inherit' });
}
