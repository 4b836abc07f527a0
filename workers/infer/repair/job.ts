// The worker's part of `crawlctl repair`: judges each rule, writes the spider anew, and runs that on the sampled pages.
import { setImmediate } from 'node:timers/promises';
import { messageOf } from '../../../src/model/errors.js';
import type { RepairJob } from '../../../src/model/job.js';
import type { JsonObject } from '../../../src/model/json.js';
import { LIMITS } from '../../../src/model/limits.js';
import type { OutcomeBody } from '../../../src/model/outcome.js';
import type { PageProblem, Repair, RuleReport } from '../../../src/model/repair.js';
import { readDocument } from '../../../src/spider/declared/document.js';
import type { DeclaredSpider } from '../../../src/spider/declared/schema.js';
import { pathText } from '../../../src/spider/mistake.js';
import { loadDeclared } from '../../step/declared/load.js';
import { Runtime } from '../../step/runtime.js';
import { watched } from '../../thread.js';
import { groupBy } from '../counting.js';
import { foundOf, NO_AGREEMENT } from './agreement.js';
import { checkedByRun, impliedStep } from './code.js';
import { type OpenPage, openPage, type Run, runStep } from './pages.js';
import { rewrite } from './rewrite.js';
import { type Finding, repairStep, type Subject } from './step.js';

type Members = Record<string | number, unknown>;
type PagesByStep = ReadonlyMap<string, readonly OpenPage[]>;

/** What says where a value is, and how it is read. */
const SELECTING = ['css', 'xpath', 'path', 'auto', 'attr', 'regex', 'drop', 'type', 'many', 'decimal', 'order', 'url'];

async function findingsOf(subject: Subject, attempt: string): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const search = repairStep(subject); ; await setImmediate()) {
    const next = await watched(attempt, LIMITS.repairTime.value, () => search.next());
    if (next.done) return findings;
    findings.push(next.value);
  }
}

async function runsOf(pages: Iterable<OpenPage>, runtime: Runtime, attempt: string): Promise<Run[]> {
  const runs: Run[] = [];
  for (const page of pages) runs.push(await runStep(page, runtime, attempt));
  return runs;
}

function reportOf(step: string, { path, status, rule, agreement, note }: Finding): RuleReport {
  const selecting = SELECTING.flatMap((name) =>
    (rule as Members | undefined)?.[name] === undefined ? [] : [[name, (rule as JsonObject)[name]]],
  );
  return {
    step,
    rule: pathText(path),
    status,
    selector: rule ? (Object.fromEntries(selecting) as JsonObject) : null,
    agreement,
    note: note ?? null,
  };
}

/** A lone selector stays one. A rule's `each` and `data` have findings of their own. */
function apply(step: object, { path, rule }: Finding): void {
  const holder = path.slice(0, -1).reduce((part, key) => part[key] as Members, step as Members);
  const written = holder[path.at(-1)!];
  const { each, data } = typeof written === 'object' ? (written as Members) : ({} as Members);
  const repaired = JSON.parse(JSON.stringify({ ...rule, each, data })) as Members;
  holder[path.at(-1)!] =
    typeof written === 'string' && Object.keys(repaired).join() === 'css' ? repaired.css : repaired;
}

/** Rules that can't be searched for, such as `dates`, and that match on no page. */
function unmatched(step: string, runs: readonly Run[], reports: readonly RuleReport[]): RuleReport[] {
  const prefix = `${pathText(['steps', step])}.`;
  const names = new Set(runs.flatMap(({ rules }) => Object.keys(rules)));
  return [...names]
    .filter((name) => !runs.some(({ rules }) => rules[name]))
    .map((name) => name.slice(prefix.length))
    .filter((rule) => !reports.some((report) => report.step === step && report.rule === rule))
    .map((rule) => ({
      step,
      rule,
      status: 'unknown',
      selector: null,
      agreement: NO_AGREEMENT,
      note: 'it matches nothing on these pages, and repair cannot search for a rule of its kind',
    }));
}

async function repairDeclared(job: RepairJob, byStep: PagesByStep, runtime: Runtime): Promise<Omit<Repair, 'standIn'>> {
  const { code, file } = job.declared!;
  const spider = readDocument(code, file).value as DeclaredSpider;
  const wanted = structuredClone(spider);
  const rules: RuleReport[] = [];
  for (const [name, pages] of byStep)
    for (const finding of await findingsOf({ name, steps: spider.steps, pages, evidence: job }, job.attempt)) {
      rules.push(reportOf(name, finding));
      if (finding.rule) apply(wanted.steps[name]!, finding);
    }
  const text = rewrite(code, file, wanted);
  const repaired = new Runtime(runtime.context, loadDeclared({ code: text, file }));
  const problems: PageProblem[] = [];
  for (const [name, pages] of byStep) {
    const runs = await runsOf(pages, repaired, job.attempt);
    rules.push(...unmatched(name, runs, rules));
    problems.push(...runs.flatMap(({ page, error }) => (error === undefined ? [] : { url: page.sampled.url, error })));
  }
  return { text: text === code ? null : text, rules, problems };
}

async function repairCode(job: RepairJob, byStep: PagesByStep, runtime: Runtime): Promise<Omit<Repair, 'standIn'>> {
  const steps = Object.fromEntries([...byStep].map(([name, pages]) => [name, impliedStep(pages, job.links)]));
  const rules: RuleReport[] = [];
  for (const [name, pages] of byStep) {
    const runs = await runsOf(pages, runtime, job.attempt);
    for (const finding of await findingsOf({ name, steps, pages, evidence: job }, job.attempt))
      rules.push(reportOf(name, checkedByRun(finding, steps[name]!, runs, job.links)));
  }
  return { text: null, rules, problems: [] };
}

function standInOf(pages: readonly OpenPage[], rules: readonly RuleReport[]): string | null {
  const titles = new Set(pages.map(({ live }) => live.title));
  const [title] = titles;
  const isStandIn =
    pages.length > 1 && titles.size === 1 && title && rules.every(({ agreement }) => foundOf(agreement) === 0);
  return isStandIn ? `every page is titled ${JSON.stringify(title.slice(0, 80))}` : null;
}

export async function runRepairJob(job: RepairJob, runtime: Runtime): Promise<OutcomeBody> {
  const pages: OpenPage[] = [];
  const unreadable: PageProblem[] = [];
  for (const sampled of job.pages)
    try {
      pages.push(openPage(sampled, runtime));
    } catch (error) {
      unreadable.push({ url: sampled.url, error: messageOf(error) });
    }
  const found = groupBy(pages, ({ sampled }) => sampled.options.step);
  const byStep = new Map(
    [...runtime.spider.steps.keys()].flatMap((name) => (found.has(name) ? [[name, found.get(name)!] as const] : [])),
  );
  const { text, rules, problems } = await (job.declared ? repairDeclared : repairCode)(job, byStep, runtime);
  return {
    kind: 'repaired',
    repair: { text, rules, problems: [...unreadable, ...problems], standIn: standInOf(pages, rules) },
  };
}
