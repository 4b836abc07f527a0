// A cluster of real processes round one PostgreSQL server.
import assert from 'node:assert/strict';
import { eventually, scratchFolder } from '../support/folder.js';
import { startPostgres } from '../support/postgres.js';
import { logged } from '../support/service.js';

export const SILENT = { debug() {}, info() {}, warn() {}, error() {} };

export async function startCluster(t, { lease = '3s', ...server } = {}) {
  const folder = scratchFolder(t);
  const db = await startPostgres(t, server);
  return {
    folder,
    db,
    async coordinator(state, { args = [], url = db.url, wrapper } = {}) {
      const run = folder.crawld(
        ['serve', '--cluster', url, '--state', state, '-s', `lease=${lease}`, ...args],
        {},
        wrapper,
      );
      await logged(run, /crawld is serving/);
      await logged(run, /Leading|Standing by/);
      return run;
    },
    async worker({ args = [], env = {}, url = db.url, wrapper } = {}) {
      const run = folder.crawld(
        ['work', '--cluster', url, '--threads', '1', '--state', 'workers', ...args],
        env,
        wrapper,
      );
      await logged(run, /Working for/);
      return run;
    },
    ctl: (state, ...args) => folder.crawlctl([...args, '--state', state]).expect(0),
    ask: (state, ...args) => folder.ask(...args, '--state', state),
    count: async (table) => Number((await db.query(`select count(*) from ${table}`))[0].count),
  };
}

/** Routes for a chain of pages from /0 on, which has no end until `end` is called. */
export function endlessChain() {
  let last = Infinity;
  let reached = 0;
  const routes = ({ path }) => {
    const n = Number(path.slice(1));
    if (Number.isNaN(n)) return undefined;
    reached = Math.max(reached, n);
    return `<title>${n}</title>${n < last ? `<a href="/${n + 1}">on</a>` : ''}`;
  };
  return {
    routes,
    /** Gives all its paths. */
    end: () => Array.from({ length: (last = reached + 2) + 1 }, (_, n) => `/${n}`),
    goesOn(pages = 10) {
      const mark = reached + pages;
      return eventually('the crawl goes on', () => reached >= mark);
    },
  };
}

/** One request at a time, and `restMs` from the end of each to the start of the next. */
export function assertRested({ visits }, restMs) {
  for (const [index, { began, path }] of visits.entries()) {
    const rest = index === 0 ? restMs : began - visits[index - 1].ended;
    assert.ok(rest >= restMs - 2, `a rest of ${rest} ms before ${path}`);
  }
}
