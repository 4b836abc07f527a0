// `crawld try --css` and `--xpath`: selectors on one page, with no spider.
import { builtinBundle, installBundle } from '../bundle/bundle.js';
import type { Selected, SelectorQuery } from '../model/selected.js';
import { grouped } from '../telemetry/counting.js';
import { escapeControls } from '../telemetry/escaping.js';
import { type Trial, tryPage } from '../trial/trial.js';
import { clipped } from './ctl/text.js';
import { withPool } from './with-spider.js';

const WIDEST_LINE = 200;

const matchCount = (count: number): string => `${grouped(count)} ${count === 1 ? 'match' : 'matches'}`;
const oneLine = (text: string): string => clipped(text.replace(/\s+/g, ' '), WIDEST_LINE);

function linesOf({ selector, count, matches }: Selected): string[] {
  const width = String(matches.length).length;
  const shown = matches.flatMap(({ text, html }, at) => [
    `  ${String(at + 1).padStart(width)}  ${oneLine(text) || '(no text)'}`,
    ...(html.startsWith('<') ? [`  ${' '.repeat(width)}  ${oneLine(html)}`] : []),
  ]);
  const rest = count > matches.length ? [`  and ${grouped(count - matches.length)} more (limit triedMatches)`] : [];
  return ['', `${matchCount(count)} of ${selector}`, ...shown, ...rest];
}

function adviceFor({ selector, nearest }: Selected, type: string | null): string {
  if (!/html|xml/.test(type ?? '')) return `${selector} matches nothing, and the page is ${type}, not HTML or XML`;
  const beginning = nearest ? `, but ${nearest.selector} has ${matchCount(nearest.count)}` : '';
  return `${selector} matches nothing${beginning}`;
}

/** Prints the matches, and gives the exit code. */
export async function trySelectors(
  queries: readonly SelectorQuery[],
  page: Pick<Trial, 'url' | 'html' | 'type' | 'settings'>,
  { json, file }: { json: boolean; file?: string },
): Promise<number> {
  const bundle = builtinBundle('select');
  const { url, status, type, redirects, error, items, notes } = await withPool(page.settings, async (run, folder) => {
    await installBundle(folder, bundle);
    return tryPage({ ...page, bundle, params: { queries: JSON.stringify(queries) }, trusted: true }, run);
  });
  const selections = items.map(({ item }) => item as unknown as Selected);
  const empty = selections.filter(({ count }) => count === 0);
  if (json) console.log(escapeControls(JSON.stringify({ url, status, type, redirects, error, selections, notes })));
  else if (error !== null) console.error(escapeControls(`crawld: ${file ?? url} failed: ${error}`));
  else {
    const head = [
      ...redirects.map((from) => `${from}  redirected`),
      file ? `${file}  ${type}` : `${url}  ${status} ${type}`,
    ];
    console.log([...head, ...selections.flatMap(linesOf)].map(escapeControls).join('\n'));
    for (const note of [...empty.map((one) => adviceFor(one, type)), ...notes])
      console.error(escapeControls(`note: ${note}`));
  }
  return error !== null ? 3 : empty.length > 0 ? 1 : 0;
}
