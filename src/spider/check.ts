// Checks a spider's shape, and gives it in the one form that workers run.
import { isRegExp, isSet } from 'node:util/types';
import type { JsonValue } from '../model/json.js';
import type { DownloadFilter, RenderOptions } from '../model/request.js';
import { isLoginStep } from '../model/request.js';
import { isSecretName } from '../model/secrets.js';
import { refresh } from '../model/setting-types.js';
import { resolveSettings, settingNamed, type WrittenSettings } from '../model/settings.js';
import { jsonObjectText } from './json-text.js';
import { Mistake, unknownName, within } from './mistake.js';
import type { Params } from './page.js';
import { FILTER_OPTIONS, mediaTypes, RENDER_OPTIONS, withClick } from './request-options.js';
import {
  callable,
  fieldsOf,
  flag,
  isRecord,
  listOf,
  recordOf,
  refuse,
  scalar,
  text,
  wholeNumber,
  type Fields,
} from './shapes.js';
import type { Drive, Handler, Middleware, PipelineStage, Spider, Step } from './spider.js';
import { watchRules } from './watch.js';

type OfParams<Value> = (crawl: { params: Params }) => Value;

export type CheckedRender = false | (RenderOptions & { readonly drive?: Drive });
export type CheckedStep = Fields<typeof STEP_KEYS> & { readonly run: Handler };
export type CheckedSpider = Omit<Fields<typeof SPIDER_KEYS>, 'steps'> & {
  readonly steps: ReadonlyMap<string, CheckedStep>;
};

const renderOptions = fieldsOf('option', { ...RENDER_OPTIONS, drive: callable<Drive>() });
const downloadFilter = fieldsOf('option', FILTER_OPTIONS);

function render(given: unknown): CheckedRender {
  if (typeof given === 'boolean') return given && {};
  return withClick(renderOptions(typeof given === 'function' ? { drive: given } : given));
}

function pattern(given: unknown): string | RegExp {
  // With these flags, `test` would go on from where its last call stopped.
  if (isRegExp(given)) return new RegExp(given.source, given.flags.replace(/[gy]/g, ''));
  if (typeof given === 'string' && /^[/*]/.test(given)) return given;
  return refuse(given, 'a RegExp on the URL, or a glob on the path that starts with / or *, such as /item/*');
}

function types(given: unknown): OfParams<readonly string[]> {
  if (typeof given === 'function') return (crawl) => mediaTypes((given as OfParams<unknown>)(crawl));
  const listed = mediaTypes(given);
  return () => listed;
}

function save(given: unknown): OfParams<DownloadFilter> {
  if (typeof given === 'function') return (crawl) => downloadFilter((given as OfParams<unknown>)(crawl));
  const types = mediaTypes(given);
  return () => ({ types });
}

function blocked(given: unknown): string | false | Handler {
  if (typeof given === 'function') return callable<Handler>()(given);
  if (given === false || (typeof given === 'string' && given !== '')) return given;
  return refuse(given, 'a CSS selector, a function of the page, or false');
}

const STEP_KEYS = {
  run: callable<Handler>(),
  match: (given: unknown) => (Array.isArray(given) ? listOf(pattern)(given) : [pattern(given)]),
  refresh: (given: unknown) => refresh.parse(given),
  revisitLinks: flag,
  listingPages: wholeNumber(1, 1_000_000_000),
  archive: flag,
  render: (given: unknown): CheckedRender | 'auto' => (given === 'auto' ? given : render(given)),
  statuses: listOf(wholeNumber(200, 999)),
  blocked,
  types,
  save,
  watch: watchRules,
  done: callable<NonNullable<Step['done']>>(),
  failed: callable<NonNullable<Step['failed']>>(),
};
const stepFields = fieldsOf('key', STEP_KEYS);

function step(given: unknown): CheckedStep {
  if (typeof given === 'function') return { run: STEP_KEYS.run(given) };
  if (!isRecord(given)) refuse(given, 'a function, or an object with run(page)');
  const { run, ...rest } = stepFields(given);
  if (!run) throw new Mistake('this step has no run(page) function');
  return { ...rest, run: run.bind(given) };
}

function steps(given: unknown): Map<string, CheckedStep> {
  const checked = new Map(Object.entries(recordOf(step)(given)));
  if (checked.size === 0) throw new Mistake('a spider needs at least one step');
  for (const name of checked.keys()) {
    // JavaScript would move a step named by a number to the front, where the start URLs go.
    if (!/^[^\p{C}]{1,100}$/u.test(name) || /^\d+$/.test(name) || isLoginStep(name))
      throw new Mistake('name a step with a word or a few, such as "list"', [name]);
  }
  return checked;
}

function settings(given: unknown): WrittenSettings {
  const written = JSON.parse(jsonObjectText(given)) as Record<string, JsonValue>;
  for (const [name, value] of Object.entries(written)) {
    within(name, () => {
      if (settingNamed(name).process) throw new Mistake(`this setting belongs to the process. Give it as -s ${name}=…`);
      resolveSettings({ [name]: value });
    });
  }
  return written;
}

function start(given: unknown): OfParams<unknown> {
  if (typeof given === 'function') return given as OfParams<unknown>;
  if (typeof given === 'string' || given instanceof URL || Array.isArray(given) || isSet(given)) return () => given;
  return refuse(given, 'a list of URLs, or a function or generator function that gives them');
}

const loginFields = fieldsOf('key', {
  url: (given: unknown): OfParams<unknown> => {
    if (typeof given === 'function') return given as OfParams<unknown>;
    const url = text(given);
    return () => url;
  },
  run: callable<Handler>(),
  expired: callable<Handler>(),
  render,
});

function login(given: unknown): ReturnType<typeof loginFields> & { url: OfParams<unknown> } {
  const { url, ...rest } = loginFields(given);
  if (!url) throw new Mistake("a login needs the url of the site's login page");
  if (!rest.run && !(rest.render && rest.render.drive))
    throw new Mistake('a login needs run(page), which sends the form, or a render function that logs in');
  return { ...rest, url };
}

const SPIDER_KEYS = {
  name: text,
  start,
  steps,
  settings,
  params: recordOf((given) => (given === null ? null : scalar(given))),
  secrets: listOf(text),
  pipeline: listOf(callable<PipelineStage>()),
  failFast: flag,
  middleware: listOf(callable<Middleware>()),
  rewriteUrl: callable<NonNullable<Spider['rewriteUrl']>>(),
  login,
  sitemapStep: text,
};
const spiderFields = fieldsOf('key', SPIDER_KEYS);

export function checkStepName(name: string, known: ReadonlyMap<string, unknown>): void {
  if (!known.has(name)) throw new Mistake(unknownName('step', name, [...known.keys()]));
}

/** Throws a `Mistake`. */
export function checkSpider(given: unknown): CheckedSpider {
  if (!isRecord(given)) refuse(given, 'a default export such as { start: […], steps: { … } }');
  const { steps, ...spider } = spiderFields(given);
  if (!steps) throw new Mistake('a spider needs steps, such as steps: { page(page) { … } }');
  const { sitemapStep, params = {}, secrets } = spider;
  if (sitemapStep !== undefined) within('sitemapStep', () => checkStepName(sitemapStep, steps));
  for (const [name, value] of Object.entries(params)) {
    if (value !== null && value !== '' && isSecretName(name, secrets))
      throw new Mistake(`a secret can't have a default, as the spider is stored. Write null, and give -p ${name}=…`, [
        'params',
        name,
      ]);
  }
  return { ...spider, steps };
}
