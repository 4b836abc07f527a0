import js from '@eslint/js';
import globals from 'globals';
import ts from 'typescript-eslint';

// A folder of src/ imports only from itself and from the rows above its own.
const ROWS = [
  ['model'],
  ['spider'],
  ['store', 's3'],
  ['archive', 'politeness', 'telemetry', 'protocol'],
  ['frontier', 'cookies', 'sinks', 'pool', 'bundle'],
  ['crawl', 'console'],
  ['inspect', 'cluster', 'trial'],
  ['daemon', 'repair'],
  ['control', 'library'],
  ['cli', 'testing'],
];
const OPEN_TO_WORKERS = ['model', 'spider', 'archive', 's3', 'politeness/robots'];

function forbid(files, regex, message) {
  const selector = `:matches(ImportDeclaration, ImportExpression, ExportNamedDeclaration, ExportAllDeclaration)[source.value=/${regex.replaceAll('/', '\\u002F')}/]`;
  return { files, rules: { 'no-restricted-syntax': ['error', { selector, message }] } };
}

const layers = ROWS.flatMap((row, index) =>
  row.map((folder) => {
    // A test runs the workers' code in its own thread.
    const workers = folder === 'testing' ? [] : ['workers'];
    const closed = [...ROWS.slice(index).flat(), ...workers].filter((other) => other !== folder);
    const message = `src/${folder} imports only from the rows above its own (docs/architecture.md).`;
    return forbid([`src/${folder}/**`], `^(\\.\\./)+(${closed.join('|')})/`, message);
  }),
);

export default ts.config(
  { ignores: ['dist', 'bench/.cache', '.crawld'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['src/**/*.{ts,tsx}', 'workers/**/*.ts'],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      '@typescript-eslint/explicit-module-boundary-types': 'error',
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true, argsIgnorePattern: '^_' }],
      eqeqeq: 'error',
    },
  },
  { files: ['examples/**/*.ts', 'bench/**/*.ts', 'test/**/*.ts'], extends: [ts.configs.recommended] },
  ...layers,
  forbid(
    ['workers/**'],
    `/src/(?!(${OPEN_TO_WORKERS.join('|')})[/.])`,
    `Workers import only ${OPEN_TO_WORKERS.join(', ')} from src.`,
  ),
);
