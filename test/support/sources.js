// The project's source files, and what each imports.
import fs from 'node:fs';
import path from 'node:path';
import { parse } from '@babel/parser';
import { PROJECT } from './folder.js';

/** Functions that take a module's name. `createRequire(…)(name)` is known by its shape. */
const LOADERS = ['require', 'load', 'lazyLibrary'];

function specifierOf({ type, source, argument, callee, arguments: given }) {
  if (type === 'TSImportType') return argument.value;
  if (type !== 'CallExpression') return source?.value;
  const loads = callee.type === 'Import' || callee.callee?.name === 'createRequire' || LOADERS.includes(callee.name);
  return loads ? given[0]?.value : undefined;
}

function specifiersIn(node, found = []) {
  const specifier = specifierOf(node);
  if (specifier !== undefined) found.push(specifier);
  for (const key in node) {
    if (key !== 'loc' && typeof node[key] === 'object' && node[key] !== null) specifiersIn(node[key], found);
  }
  return found;
}

/** By path from the project's root, the modules that a file names: lazily or for types alone too. */
export function importsByFile() {
  const files = ['src', 'workers']
    .flatMap((folder) =>
      fs.readdirSync(path.join(PROJECT, folder), { recursive: true }).map((file) => path.join(folder, file)),
    )
    .filter((file) => /(?<!\.d)\.tsx?$/.test(file));
  return new Map(
    files.map((file) => {
      const plugins = file.endsWith('x') ? ['typescript', 'jsx'] : ['typescript'];
      const { program } = parse(fs.readFileSync(path.join(PROJECT, file), 'utf8'), { sourceType: 'module', plugins });
      return [file, specifiersIn(program)];
    }),
  );
}
