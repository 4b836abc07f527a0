// Which step a trial runs when the user names none, and why.
import type { RunJob } from '../bundle/describe.js';
import type { CrawlConfig } from '../crawl/config.js';
import { LIMITS } from '../model/limits.js';
import { LinkReader } from '../model/links.js';
import type { Outcome } from '../model/outcome.js';
import { counted } from '../telemetry/counting.js';
import { routeByMatch, stepsOfStartUrls } from './routing.js';

export interface StepChoice {
  readonly step: string;
  /** One or more sentences. */
  readonly reason: string;
  /** Where nothing decides, the steps that it may be. Otherwise empty. */
  readonly candidates: readonly string[];
}

/** What one step has made of the page. */
export interface StepTry {
  readonly step: string;
  readonly outcome?: Outcome;
  readonly error: string | null;
  /** The step renders, but has read a copy that was not rendered. */
  readonly unrendered?: boolean;
}

interface Fit {
  readonly step: string;
  /** Of its selectors, those that match. It is 0 for a step that fails or gives nothing. */
  readonly share: number;
  readonly summary: string;
}

/** A list's `h1` is often a product's too, so a step must find more than this share to take a page from the first step. */
const LEAST_SHARE = 0.5;
/** Steps whose shares are closer than this fit equally well. */
const MARGIN = 0.25;

/**
 * What the spider says of the URL. Where it says nothing, the steps that are to be tried on the page, led by the first.
 * `url` is left out for a saved page whose address is not known.
 */
export async function chooseByUrl(
  url: string | undefined,
  { definition: { outline }, jobContext }: CrawlConfig,
  run: RunJob,
): Promise<StepChoice | string[]> {
  const [first, ...others] = outline.steps.map(({ name }) => name) as [string, ...string[]];
  const tried = (matching: readonly string[]): string[] =>
    [first, ...others.filter((step) => step !== outline.sitemapStep && !matching.includes(step))].slice(
      0,
      LIMITS.triedSteps.value,
    );
  if (url === undefined) return tried([]);

  const { steps, matching } = await routeByMatch(jobContext, [url], run);
  const [matched] = steps.values();
  // With none in the outline, `start` is async or lacks a param, and must not be called.
  const starts = outline.firstStartUrls.length > 0 ? await stepsOfStartUrls(jobContext, run) : undefined;
  const asStart = starts?.get(url) ?? (outline.firstStartUrls.includes(url) ? first : undefined);
  if (matched !== undefined) {
    const but = asStart === undefined || asStart === matched ? '' : ` As a start URL, a crawl gives it to ${asStart}.`;
    return { step: matched, reason: `Its match fits the URL.${but}`, candidates: [] };
  }
  if (asStart !== undefined) return { step: asStart, reason: 'This start URL goes to it.', candidates: [] };
  const left = tried(matching);
  return left.length > 1 ? left : { step: first, reason: "No other step's match fits the URL.", candidates: [] };
}

function fitOf({ step, outcome, error, unrendered }: StepTry): Fit {
  const name = unrendered ? `${step}, without its rendering,` : step;
  if (outcome?.kind !== 'page') return { step, share: 0, summary: `${name} fails (${error})` };
  const { items, links, reports = [], rules = {} } = outcome.output;
  const counts = { item: items.length, request: new LinkReader(links).count, report: reports.length };
  const gives = Object.entries(counts).flatMap(([noun, count]) => (count > 0 ? counted(count, noun) : []));
  if (gives.length === 0) return { step, share: 0, summary: `${name} gives nothing` };
  // A last page has no next one.
  const found = Object.entries(rules).flatMap(([rule, matched]) => (!matched && /\bnext\b/.test(rule) ? [] : matched));
  const hits = found.filter(Boolean).length;
  const basis = found.length > 0 ? ` (${hits} of ${counted(found.length, 'selector')} found)` : '';
  const share = found.length > 0 ? hits / found.length : 1;
  return { step, share, summary: `${name} gives ${gives.join(' and ')}${basis}` };
}

/** The first of `tries` is the spider's first step, which keeps the page unless another fits it clearly better. */
export function chooseByPage(tries: readonly StepTry[]): StepChoice {
  const fits = tries.map(fitOf);
  const first = fits[0]!;
  const evidence = fits.map(({ summary }) => summary).join('; ');
  const best = Math.max(...fits.map(({ share }) => share));
  const close = fits.filter((fit) => fit.share > (fit === first ? 0 : LEAST_SHARE) && best - fit.share < MARGIN);
  const [chosen = first] = close;
  if (close.length === 1) return { step: chosen.step, reason: `It fits the page best: ${evidence}.`, candidates: [] };
  const candidates = (close.length > 0 ? close : fits).map(({ step }) => step);
  const doubt = close.length > 0 ? 'Several steps fit the page' : 'No step fits the page well';
  return {
    step: chosen.step,
    reason: `${doubt}, and it is the first of ${candidates.join(', ')}: ${evidence}.`,
    candidates,
  };
}
