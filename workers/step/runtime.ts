// One crawl as a thread sees it: the context of its jobs, with its spider loaded.
import type { JobContext } from '../../src/model/job.js';
import { LIMITS } from '../../src/model/limits.js';
import type { OutcomeBody, ErrorKind } from '../../src/model/outcome.js';
import type { FieldOutline } from '../../src/model/outline.js';
import { mask, secretsOf } from '../../src/model/secrets.js';
import type { WrittenSettings } from '../../src/model/settings.js';
import type { CheckedSpider, CheckedStep } from '../../src/spider/check.js';
import { Mistake } from '../../src/spider/mistake.js';
import type { Params } from '../../src/spider/page.js';
import { watched } from '../thread.js';
import { errorText } from './error-text.js';
import { learnSecrets } from './known-secrets.js';

export interface LoadedSpider {
  readonly spider: CheckedSpider;
  /** `file:line` of what caused an error, as near as it is known. */
  placeOf(error: unknown): string | undefined;
  /** An error's stack, with the frames of a bundle led back to the user's files. */
  traceBack?(stack: string): string;
  /** Checks that are made once, when the spider is described, rather than in every thread. */
  audit?(): void;
  /** It may ask for a page's Markdown or article. */
  readonly mayReadText?: boolean;
  /** The fields of a step's items, where its rules tell them. */
  fieldsOf?(step: string): FieldOutline[] | undefined;
  /** The kind of each step that may give items. Left out where only running its code can tell. */
  readonly kinds?: ReadonlyMap<string, string>;
  readonly mayDownload?: boolean;
  /** Where the settings depend on the params. */
  settingsFor?(params: Params): WrittenSettings | undefined;
}

export type ErrorEnding = Extract<OutcomeBody, { kind: 'error' }>;

export class Runtime {
  readonly spider: CheckedSpider;
  /** With the spider's defaults. */
  readonly params: Params;
  readonly secrets: readonly string[];
  /** The steps that have a `match`, in order. */
  readonly matching: readonly (readonly [name: string, patterns: readonly (string | RegExp)[]])[];
  /** The steps whose last page needed no list of its links, so that the next one is scanned without. */
  readonly linklessSteps = new Set<string>();

  constructor(
    readonly context: JobContext,
    readonly loaded: LoadedSpider,
  ) {
    const { params: declared = {}, secrets = [], steps } = (this.spider = loaded.spider);
    const defaults = Object.entries(declared).filter((entry): entry is [string, string] => entry[1] !== null);
    this.params = Object.freeze({ ...Object.fromEntries(defaults), ...context.params });
    // Before the spider is described, the coordinator doesn't know which params it calls secret.
    const all = new Set([...context.secrets, ...secretsOf(context.params, secrets, context.settings)]);
    learnSecrets((this.secrets = [...all].sort((a, b) => b.length - a.length)));
    this.matching = [...steps].flatMap(([name, { match }]) => (match ? [[name, match] as const] : []));
  }

  step(name: string): CheckedStep {
    const step = this.spider.steps.get(name);
    if (step) return step;
    throw new Mistake(`this request is for the step "${name}", which the spider no longer has`, ['steps']);
  }

  /** Runs the spider's code under `stepTimeout`, and `extraMs` more. */
  watch<Value>(attempt: string, work: () => Value | Promise<Value>, extraMs = 0): Promise<Value> {
    return watched(attempt, this.context.settings.stepTimeout + extraMs, work);
  }

  /** Text that is safe to log and store. */
  printable(text: string): string {
    return mask(text, this.secrets).slice(0, LIMITS.stepLogLine.value);
  }

  failure(kind: ErrorKind, error: unknown): ErrorEnding {
    return { kind: 'error', error: kind, message: this.printable(errorText(error, this.loaded)) };
  }
}
