// Simulates daily rounds over pages that change as Poisson processes, and compares rules for asking again by the share of
// the time that a page's copy is current. Every rule may ask for 15% of the pages a day. crawld's is the product's own code.
// Usage: node bench/refresh.js [PAGES]
import { foresee, isDue, nextPace } from '#src/crawl/refresh/pace.js';
import { withCheck } from '#src/crawl/refresh/rate.js';
import { resolveSettings } from '#src/model/settings.js';

const DAY = 86_400_000;
const PAGES = Number(process.argv[2] ?? 2000);
const BUDGET = Math.round(PAGES * 0.15);
const YEAR = 365;
const TARGET = 0.75;

function seeded(seed) {
  return () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32 + 2 ** -33;
}

const logUniform = (random, low, high) => low * (high / low) ** random();
const normal = (random) => Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random());

/** Each gives a page's mean days between changes. */
const SITES = {
  'a day to a year': (random) => logUniform(random, 1, 365),
  'an hour to 3 years': (random) => logUniform(random, 1 / 24, 1095),
  'log-normal around a month': (random) => 30 * Math.exp(2 * normal(random)),
  'a fifth busy, the rest quiet': (random) =>
    random() < 0.2 ? logUniform(random, 1, 7) : logUniform(random, 60, 1000),
};

// A rule gives the pages to ask for on a day, and is told of each whether it had changed.

/** Those that are furthest past their interval, so that the whole budget is used. */
const mostOverdue = (pages, day, intervalOf) =>
  pages
    .map((page) => [page, (day - page.checked) / intervalOf(page)])
    .sort((a, b) => b[1] - a[1])
    .map(([page]) => page);

const even = (pages) => ({ due: (day) => mostOverdue(pages, day, () => 1) });

/** With the true rates: the pages whose request gains most. This is the optimal allocation, kept to daily rounds. */
function optimal(pages) {
  const gain = ({ rate, checked }, day) =>
    (1 - Math.exp(-rate * (day - checked)) * (1 + rate * (day - checked))) / rate;
  return {
    due: (day) =>
      pages
        .map((page) => [page, gain(page, day)])
        .sort((a, b) => b[1] - a[1])
        .map(([page]) => page),
  };
}

/** Nutch's AdaptiveFetchSchedule with its default rates and bounds: a fifth shorter after a change, else two fifths longer. */
const nutch = (pages) => ({
  due: (day) => mostOverdue(pages, day, ({ interval = 30 }) => interval),
  saw(page, _, changed) {
    page.interval = Math.min(365, Math.max(1 / 1440, (page.interval ?? 30) * (changed ? 0.8 : 1.4)));
  },
});

/** `refresh: auto` with `maxHostPages`: the pages that are due, in the order that the round meets them. */
function crawld(pages) {
  const { refreshAtMost } = resolveSettings();
  const lot = seeded(3);
  for (const page of pages) page.checks = [];
  let pace = nextPace(undefined, 0, BUDGET);
  return {
    due(day) {
      for (const { checked, checks } of pages) foresee((day - 1 - checked) * DAY, checks, pace, refreshAtMost);
      pace = nextPace(pace, day * DAY, BUDGET);
      return pages.filter(({ checked, checks }) => isDue((day - checked) * DAY, checks, pace, refreshAtMost, lot()));
    },
    saw: (page, days, changed) => (page.checks = withCheck(page.checks, days * DAY, changed)),
  };
}

/** Gives the freshness of each year, and the share of the pages asked for a day. */
function simulate(rates, makeRule) {
  const random = seeded(2);
  const wait = (rate) => -Math.log(random()) / rate;
  const pages = rates.map((rate) => ({ rate, checked: 0, staleAt: wait(rate) }));
  const rule = makeRule(pages);
  const freshness = [0, 0];
  let asked = 0;
  for (let day = 1; day <= 2 * YEAR; day++) {
    const freshDays = pages.reduce((sum, { staleAt }) => sum + Math.min(1, Math.max(0, staleAt - (day - 1))), 0);
    freshness[day > YEAR ? 1 : 0] += freshDays / PAGES / YEAR;
    for (const page of rule.due(day).slice(0, BUDGET)) {
      rule.saw?.(page, day - page.checked, page.staleAt <= day);
      Object.assign(page, { checked: day, staleAt: day + wait(page.rate) });
      asked++;
    }
  }
  return { freshness, asked: asked / PAGES / (2 * YEAR) };
}

const percent = (share, digits = 1) => `${(share * 100).toFixed(digits)}%`;

console.log(`Freshness in the second year, of ${PAGES} pages, and the share of the gap that is closed\n`);
console.log('| time between changes | even | true rates | Nutch | crawld | its first year | its requests a day |');
console.log('| --- | --- | --- | --- | --- | --- | --- |');
for (const [name, draw] of Object.entries(SITES)) {
  const random = seeded(1);
  const rates = Array.from({ length: PAGES }, () => 1 / draw(random));
  const [worst, best, theirs, ours] = [even, optimal, nutch, crawld].map((rule) => simulate(rates, rule));
  const closed = ({ freshness }, year) =>
    (freshness[year] - worst.freshness[year]) / (best.freshness[year] - worst.freshness[year]);
  const shown = (run, year) => `${percent(run.freshness[year])} (${percent(closed(run, year), 0)})`;
  const cells = [name, percent(worst.freshness[1]), percent(best.freshness[1]), shown(theirs, 1), shown(ours, 1)];
  const verdict = closed(ours, 1) < TARGET ? ' MISSED' : '';
  console.log(`| ${[...cells, shown(ours, 0), percent(ours.asked)].join(' | ')} |${verdict}`);
}
