// The spider behind `crawld try --css` and `--xpath`: one item for each selector, with its matches.
import { messageOf, UsageError } from '../../src/model/errors.js';
import { LIMITS } from '../../src/model/limits.js';
import type { Selected, SelectorQuery } from '../../src/model/selected.js';
import type { Page, Params } from '../../src/spider/page.js';
import { defineSpider } from '../../src/spider/spider.js';
import { checkCss, checkXPath } from '../page/selection.js';

/** Each costs a search of the page. */
const MOST_BEGINNINGS = 20;

const queriesOf = (params: Params): SelectorQuery[] => JSON.parse(params.queries!) as SelectorQuery[];

function clipped(text = ''): string {
  const most = LIMITS.triedMatchLength.value;
  return text.length > most ? `${text.slice(0, most).toWellFormed()}…` : text;
}

/** The longest beginning of a selector that still matches, which shows where the rest goes wrong. */
function nearestOf(page: Page, { language, selector }: SelectorQuery): Selected['nearest'] {
  const cuts = [...selector.matchAll(language === 'css' ? /(?<=[^\s>+~])[\s>+~.#[:]/g : /(?<=[^/])[/[]/g)];
  for (const { index } of cuts.reverse().slice(0, MOST_BEGINNINGS)) {
    const beginning = selector.slice(0, index);
    try {
      const { length } = page[language](beginning);
      if (length > 0) return { selector: beginning, count: length };
    } catch {
      // The cut was inside quotes or brackets.
    }
  }
  return undefined;
}

function select(page: Page, query: SelectorQuery): Selected {
  const found = page[query.language](query.selector);
  const matches = [...found]
    .slice(0, LIMITS.triedMatches.value)
    .map((match) => ({ text: clipped(match.innerText() || match.text()), html: clipped(match.html()) }));
  return { ...query, count: found.length, matches, nearest: found.length === 0 ? nearestOf(page, query) : undefined };
}

export default defineSpider({
  // The URL comes from the command. Checking here refuses a bad selector before anything is fetched.
  start({ params }) {
    try {
      for (const { language, selector } of queriesOf(params)) (language === 'css' ? checkCss : checkXPath)(selector);
    } catch (error) {
      throw new UsageError(messageOf(error));
    }
    return [];
  },
  steps: {
    page(page) {
      for (const query of queriesOf(page.params)) page.emit(select(page, query));
    },
  },
});
