// npm test [-- [FILE | FOLDER]... [--no-install] [--test-name-pattern=TEXT]]
// Builds, installs the programs that are missing, runs the tests and says what was skipped. In CI a skip is a failure.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { parseLines, PROJECT } from './support/folder.js';
import { installMissing } from './support/install.js';
import { missingPackages } from './support/programs.js';

/** The tests mostly wait for servers and child processes, but each of those takes a core when it starts. */
const CONCURRENCY = Math.min(Math.max(os.availableParallelism(), 2), 6);
const FILE_TIMEOUT_MS = 600_000;

function refuse(message) {
  console.error(message);
  process.exit(2);
}

function readArguments() {
  const options = { 'no-install': { type: 'boolean' }, 'test-name-pattern': { type: 'string' } };
  try {
    return parseArgs({ options, allowPositionals: true });
  } catch (error) {
    return refuse(error.message);
  }
}

/** Node 20 takes no globs, and later versions take no folders. */
function testFilesIn(given) {
  const place = path.resolve(process.env.INIT_CWD ?? '.', given);
  if (!fs.existsSync(place)) refuse(`There is no test file or folder ${given}.`);
  if (!fs.statSync(place).isDirectory()) return [place];
  const names = fs.readdirSync(place, { recursive: true }).filter((name) => name.endsWith('.test.js'));
  if (names.length === 0) refuse(`There are no *.test.js files in ${given}.`);
  return names.sort().map((name) => path.join(place, name));
}

const node = (...args) => spawnSync(process.execPath, args, { cwd: PROJECT, stdio: 'inherit' }).status ?? 1;

function runTests(files, pattern) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'crawld-skips-'));
  const skipLog = path.join(folder, 'skips.jsonl');
  fs.writeFileSync(skipLog, '');
  const status = node(
    '--test',
    `--test-concurrency=${CONCURRENCY}`,
    `--test-timeout=${FILE_TIMEOUT_MS}`,
    ...['--test-reporter=spec', '--test-reporter-destination=stdout'],
    ...['--test-reporter=./test/support/skip-reporter.js', `--test-reporter-destination=${skipLog}`],
    ...(pattern ? [`--test-name-pattern=${pattern}`] : []),
    ...files,
  );
  const skips = parseLines(fs.readFileSync(skipLog, 'utf8')).filter(
    ({ reason }) => !reason.includes('name does not match'),
  );
  fs.rmSync(folder, { recursive: true });
  return { status, skips: [...new Set(skips.map(({ file, reason }) => `${file}: ${reason}`))] };
}

const { values, positionals } = readArguments();
const files = (positionals.length > 0 ? positionals : [import.meta.dirname]).flatMap(testFilesIn);
if (node('.ci/build.js') !== 0) process.exit(1);
const missing = values['no-install'] ? missingPackages() : installMissing();
const { status, skips } = runTests(files, values['test-name-pattern']);

if (skips.length > 0) {
  console.log(`\nSome tests were skipped:\n${skips.map((skip) => `  ${skip}`).join('\n')}`);
  if (missing.length > 0) console.log(`To run them on Debian: sudo apt-get install ${missing.join(' ')}`);
}
process.exitCode = status || (process.env.CI && skips.length > 0 ? 1 : 0);
