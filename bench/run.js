// The one command behind `npm run bench`. It reads /proc, so it needs Linux.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { BenchError } from './rig/failure.js';
import { PEERS } from './rig/peers.js';
import { endAll } from './rig/process.js';
import { machine, Report } from './rig/report.js';
import * as docs from './scenarios/docs.js';
import { growth, onePage } from './scenarios/extremes.js';
import { manyHosts, polite } from './scenarios/hosts.js';
import { libraries } from './scenarios/libraries.js';
import { queueByLinks, queueByList } from './scenarios/queue.js';
import * as scripts from './scenarios/scripts.js';
import * as web from './scenarios/web.js';

/** `size` and `quick` count `unit`. Without a name on the command line, all run but those marked `byName`. */
// prettier-ignore
const SCENARIOS = {
  web: { run: web.links, unit: 'pages', size: 5000, quick: 1000, needsPages: true, about: 'The saved pages of --pages, links and titles' },
  'web-fields': { run: web.fields, unit: 'pages', size: 5000, quick: 1000, needsPages: true, about: 'The saved pages of --pages, two XPath fields' },
  'web-unchanged': { run: web.unchanged, unit: 'pages', size: 5000, quick: 1000, needsPages: true, about: 'A second round over the saved pages of --pages' },
  jdk: { run: docs.jdk, unit: 'pages', about: 'OpenJDK docs, links and titles' },
  fields: { run: docs.fields, unit: 'pages', about: 'OpenJDK docs, three XPath fields' },
  'handbook-fields': { run: docs.handbookFields, unit: 'pages', about: "Debian's handbook, two XPath fields" },
  sites: { run: docs.sites, unit: 'pages', about: "PostgreSQL docs, Python docs and Debian's handbook" },
  tls: { run: docs.tls, unit: 'pages', about: 'OpenJDK docs, gzip over TLS' },
  archive: { run: docs.archive, unit: 'pages', about: 'OpenJDK docs, archive=true' },
  unchanged: { run: docs.unchanged, unit: 'pages', about: 'A second round over the unchanged OpenJDK docs' },
  'queue-links': { run: queueByLinks, unit: 'URLs', size: 10_000_000, quick: 1_000_000, about: 'A long queue, found through links' },
  'queue-list': { run: queueByList, unit: 'URLs', size: 10_000_000, quick: 1_000_000, about: 'A long queue, given by --urls' },
  polite: { run: polite, unit: 'hosts', size: 1000, about: 'Hosts with 1 s delay and 100 ms latency' },
  hosts: { run: manyHosts, unit: 'hosts', size: 100_000, quick: 10_000, about: 'Many small sites with TLS and robots.txt, some slow or dead' },
  'one-page': { run: onePage, unit: 'starts', size: 5, about: 'A one-page crawl, start to exit' },
  growth: { run: growth, unit: 'pages', size: 1_000_000, quick: 100_000, about: 'Time per page as a crawl grows' },
  xpath: { run: scripts.xpath, about: 'Selectors on one large page' },
  libraries: { run: libraries, unit: 'pages a site', size: 50, quick: 10, about: "crawld's own parsers against libraries" },
  store: { run: scripts.store, unit: 'keys', size: 20_000_000, quick: 2_000_000, byName: true, about: "LevelDB under a frontier's load" },
  soak: { run: scripts.soak, unit: 'minutes', size: 15, quick: 3, byName: true, about: 'Scheduled crawls of flaky sites' },
  cluster: { run: scripts.cluster, unit: 'seconds a window', size: 15, quick: 5, byName: true, about: 'Scaling and takeover of a cluster' },
};

const USAGE = `Usage: npm run bench -- [SCENARIO...] [OPTION...]

${Object.entries(SCENARIOS)
  .map(
    ([name, { about, unit, byName }]) =>
      `  ${name.padEnd(17)}${about}${unit ? ` (size: ${unit})` : ''}${byName ? '; only when named' : ''}`,
  )
  .join('\n')}

  --pages FOLDER      Saved pages for the web scenarios: the .html and .html.gz files below it
  --runs N            Runs to take the median of (3; with --quick, 1)
  --quick             Smaller generated sites, and one run
  --size N            The size of each scenario, in its own unit
  --peers A,B         Which of scrapy, crawlee and spider-rs to run (all), or none
  --concurrency N     Requests open to a site, for crawld and the peers (64)
  -s KEY=VALUE        A further setting for crawld; repeatable
  --profile DIR       Write crawld's CPU profiles there, one for each thread

Sites and peers are installed on demand in $CRAWLD_BENCH_CACHE, else bench/.cache.`;

function wholeNumber(name, text) {
  if (text === undefined) return undefined;
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new BenchError(`--${name} takes a positive whole number, not "${text}".`);
  return Number(text);
}

function oneOf(kind, known, names) {
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new BenchError(`There is no ${kind} "${unknown}". Choose from ${known.join(', ')}.`);
  return names;
}

async function runScenario(name, options) {
  const { run, about, size, quick = size } = SCENARIOS[name];
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'crawld-bench-'));
  const remove = () => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  process.once('exit', remove);
  const report = new Report();
  const began = performance.now();
  console.log(`\n## ${name}: ${about}`);
  try {
    const profile = options.profile && path.resolve(options.profile, name);
    await run({ ...options, size: options.size ?? (options.quick ? quick : size), profile, folder, report });
  } catch (error) {
    if (!(error instanceof BenchError)) throw error;
    report.note(`**FAILED**: ${error.message}`);
    process.exitCode = 1;
  } finally {
    await endAll();
    process.off('exit', remove);
    remove();
  }
  report.note(`This took ${Math.round((performance.now() - began) / 1000)} s.`);
}

async function main() {
  const [text, flag] = [{ type: 'string' }, { type: 'boolean' }];
  const set = { ...text, short: 's', multiple: true, default: [] };
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      pages: text,
      runs: text,
      quick: flag,
      size: text,
      peers: text,
      concurrency: text,
      set,
      profile: text,
      help: flag,
    },
  });
  if (values.help) return console.log(USAGE);
  const all = Object.keys(SCENARIOS);
  const lacksPages = (name) => SCENARIOS[name].needsPages && values.pages === undefined;
  const usual = all.filter((name) => !SCENARIOS[name].byName && !lacksPages(name));
  const names = positionals.length > 0 ? oneOf('scenario', all, positionals) : usual;
  if (names.some(lacksPages)) throw new BenchError(`${names.find(lacksPages)} needs --pages FOLDER.`);
  const options = {
    runs: wholeNumber('runs', values.runs) ?? (values.quick ? 1 : 3),
    pages: values.pages,
    quick: values.quick,
    size: wholeNumber('size', values.size),
    peers: oneOf('peer', [...Object.keys(PEERS), 'none'], values.peers?.split(',') ?? Object.keys(PEERS)),
    concurrency: wholeNumber('concurrency', values.concurrency) ?? 64,
    settings: values.set,
    profile: values.profile,
  };
  console.log(`# crawld benchmarks\n\n${machine()} Medians of ${options.runs} run(s).`);
  if (options.settings.length > 0) console.log(`Further settings: ${options.settings.join(' ')}.`);
  if (options.size) console.log('The targets are meant for the full sizes, and --size is set.');
  if (options.profile) console.log('The profiler is on, which costs time and memory.');
  for (const name of names) await runScenario(name, options);
}

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(1));
try {
  await main();
} catch (error) {
  if (!(error instanceof BenchError || error.code?.startsWith?.('ERR_PARSE_ARGS'))) throw error;
  console.error(`${error.message}\n\n${USAGE}`);
  process.exitCode = 2;
}
