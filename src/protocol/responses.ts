// What routes give. Later releases may add fields. Times are ISO 8601.
import { z } from 'zod';
import { NOTIFICATION_TYPES } from '../model/notification.js';
import { OUTPUT_TYPES } from '../model/definition.js';
import { RULE_STATUSES } from '../model/repair.js';
import { CRAWL_STATES } from '../model/status.js';
import { Built } from './builder.js';
import { ROLES } from './roles.js';

const { object, array, boolean } = z;
const text = z.string();
const count = z.int();
const time = z.iso.datetime();
const byName = <Value extends z.ZodType>(value: Value): z.ZodRecord<z.ZodString, Value> => z.record(text, value);
const item = byName(z.unknown());
const role = z.enum(ROLES);
const result = z.enum(['complete', 'partial', 'cancelled']);
const agreement = object({
  known: count,
  same: count,
  reformatted: count,
  changed: count,
  missing: count,
  added: count,
});
const verdict = z.enum([
  'fetched',
  'queued',
  'failed',
  'gone',
  'robots',
  'scope',
  'depth',
  'trap',
  'unseen',
  'removed',
  'dropped',
]);

const counts = object({
  fetched: count,
  unchanged: count,
  gone: count,
  failed: count,
  skipped: count,
  queued: count,
  inFlight: count,
  items: count,
  added: count,
  changed: count,
  removed: count,
  conflicts: count,
});

const holdPage = object({
  id: text,
  url: text,
  archived: object({ file: text, offset: count, length: count }).optional(),
});

const Status = object({
  name: text,
  round: count,
  state: z.enum(CRAWL_STATES),
  result: result.nullable().describe('Of the last round that ended.'),
  counts,
  kept: count.optional().describe('Items of earlier rounds that the ended round neither gave nor removed, if any.'),
  findings: object({
    skipped: byName(count.optional()),
    firstSkips: byName(object({ url: text, reason: text })),
    failures: byName(object({ count, url: text })),
    steps: byName(count),
    rules: byName(boolean()),
    notes: byName(count),
    scriptOnly: count,
    spared: byName(count.optional()).optional(),
    variants: byName(count).optional().describe('Skipped variants, by pattern.'),
    overBudget: object({ hosts: count, first: z.array(text), pages: count }).optional(),
  }),
  startedAt: time.nullable(),
  endedAt: time.nullable(),
  lastSuccessAt: time.nullable(),
  reason: text.nullable().describe('Why it is stopped, or what it waits for.'),
  blocked: boolean().describe("It has stopped because it can't go on until a person acts."),
  outOfPages: boolean().describe('It has stopped because `maxPages` or `maxTime` is spent.'),
  network: object({
    hostsWaitingForAddress: count,
    hostsSlowed: count,
    hostsGivenUp: count,
    proxiesUp: count,
    proxiesDown: count,
  })
    .optional()
    .describe('How its hosts and proxies are doing, while it runs.'),
  hold: object({
    step: text,
    field: text,
    message: text,
    summary: text.optional().describe('The cause alone, without the advice for the command line.'),
    lastGood: holdPage.nullable(),
    firstBad: holdPage,
    kind: z.enum(['missing', 'alike', 'shrink']).optional(),
    before: text.nullish().describe('What the first bad page gave before, in a few words.'),
    now: text.nullish().describe('What it gives now.'),
    effect: object({ add: count, change: count, remove: count.nullable() })
      .optional()
      .describe("What `accept` would do, in rows. Removals are known only at the round's end."),
  }).nullable(),
  sinks: array(
    object({
      name: text,
      state: z.enum(['ok', 'retrying', 'refused']),
      backlog: count,
      error: text.nullable(),
      kinds: array(text).optional(),
      warnings: array(text).optional(),
      snapshot: object({ round: count, at: time, rows: count, bytes: count })
        .nullable()
        .optional()
        .describe('Only for a snapshot: the one that is in place.'),
    }),
  ),
  receivers: array(
    object({
      name: text,
      state: z.enum(['ok', 'retrying', 'gone']),
      pending: count,
      pendingSince: time.nullable(),
      sent: count,
      givenUp: count,
      error: text.nullable(),
    }),
  )
    .optional()
    .describe('The webhooks and mail addresses that it notifies, if any.'),
  owner: text.nullable(),
  schedule: text.nullable(),
  nextRunAt: time.nullable().describe('When the schedule starts the next round.'),
  crash: text.nullable().describe('Why it crashed, while it waits to be opened again.'),
});

const request = { url: text, step: text, method: text, depth: count, label: text.nullable() };

const Page = object({
  id: text,
  ...request,
  verdict,
  reason: text,
  finalUrl: text.nullable().describe('After redirects.'),
  status: count.nullable(),
  type: text.nullable(),
  bytes: count.nullable(),
  items: count,
  links: count,
  parent: text.nullable().describe('The id of the first page that found it.'),
  anchor: text.nullable(),
  round: count,
  at: time.nullable(),
  archived: boolean(),
});

const StoredResponse = object({
  url: text,
  status: count,
  headers: byName(text),
  date: time,
  encoding: z.enum(['text', 'base64']).describe('`base64` where the body is no text.'),
  body: text,
});

const outline = { name: text.nullable(), steps: array(text), startUrls: array(text) };
const SpiderVersion = object({
  name: text,
  file: text,
  version: count,
  savedAt: time,
  crawls: array(text).optional().describe('The crawls that it belongs to. Each may run any version of it.'),
});

export const RESPONSES = {
  Problem: object({
    error: object({
      code: z.enum(['usage', 'unauthenticated', 'forbidden', 'missing', 'refused', 'limit', 'unavailable', 'internal']),
      message: text,
    }),
  }),
  Status,
  Statuses: object({ crawls: array(Status) }),
  Overview: object({
    mode: z.enum(['serve', 'run', 'offline']),
    crawls: array(text),
    implied: text.nullable().describe('The only crawl, or the one that `crawld run` runs.'),
  }),
  Count: object({ count }),
  Removed: object({ removed: text }),
  Pruned: object({ file: text, deleted: z.boolean(), reason: text.nullable() }),

  Notification: object({
    id: text,
    type: z.enum([...NOTIFICATION_TYPES, 'test']),
    receiver: text,
    state: z.enum(['pending', 'sent', 'givenUp']),
    summary: text.describe('The first line of its text.'),
    createdAt: time,
    endedAt: time.nullable().describe('When it was sent or given up.'),
    error: text.nullable().describe('Why it waits, or was given up.'),
  }),

  Definition: object({
    name: text,
    spider: object({ file: text, hash: text, ...outline }),
    startHosts: array(text).describe('A sample.'),
    givenUrls: count.optional().describe("How many start URLs were given in place of the spider's own."),
    params: byName(text),
    settings: byName(text),
    sinks: array(text),
    changes: text.nullable(),
    notify: array(text).optional().describe('With their secrets masked.'),
    pages: text.nullable().describe('The page store.'),
    outputs: array(object({ id: text, type: z.enum(OUTPUT_TYPES), name: text })).describe(
      'All of the above, one by one.',
    ),
    owner: text.nullable(),
    schedule: text.nullable(),
    timezone: text.nullable(),
    mayChange: boolean().describe('Whether you may update or remove it.'),
  }),
  SpiderText: object({ file: text, format: z.enum(['module', 'declared', 'builtin']), text }),
  Setting: object({
    name: text,
    value: text.describe('As `-s` would take it. Secrets are masked.'),
    source: z.enum(['default', 'process', 'spider', 'crawl']),
    type: text,
    default: text,
    help: text,
    members: array(text).optional().describe('Of a list, and of `headers`: the value, taken apart.'),
    choices: array(text).optional().describe('All the values that it takes, where those are few.'),
    secret: boolean(),
    maySet: boolean().describe('Whether you may set it for this crawl.'),
  }),

  Waiting: object({ ...request, priority: z.number(), attempts: count, dueAt: time.nullable() }),
  Failure: object({ url: text, step: text, error: text, attempts: count, round: count }),
  Cause: object({ cause: text, count, urls: array(text).describe('The first few.') }),
  Pattern: object({
    pattern: text.describe('A `*` stands for a part that has many values.'),
    fetched: count.describe('With those that were unchanged, gone or failed.'),
    queued: count,
    skipped: count,
    example: text,
    setting: text.nullable().describe('What would fetch its skipped URLs, or else leave it out.'),
  }),
  Why: object({
    url: text,
    verdict,
    reason: text,
    via: array(text).describe('The URLs from the start page to the one that linked to it.'),
    attempts: array(object({ at: time, url: text, result: text, ms: z.number().optional() })),
    dueAt: time.nullable().describe('From when it will be fetched again.'),
    due: text.nullable().describe('The same, in words.'),
    step: text.nullable(),
    label: text.nullable(),
    depth: count.nullable(),
    round: count.nullable(),
    anchor: text.nullable(),
    finalUrl: text.nullable(),
    others: array(object({ step: text, verdict, reason: text })).describe('Other requests for the same URL.'),
  }),

  ItemPage: object({
    items: array(object({ id: text, key: text, kind: text, url: text, round: count, changedAt: time, item })),
    next: text.nullable().describe('Pass it as `after`. A page may be short and still have a next one.'),
    total: count.describe('On all pages.'),
    kinds: array(object({ kind: text, count })).describe(
      'How many of each kind the search finds, whatever `kind` says.',
    ),
  }),
  Change: object({
    change: z.enum(['added', 'changed', 'removed']),
    key: text,
    round: count,
    item: item.nullish(),
    before: item.nullish(),
  }),
  Round: object({ round: count, startedAt: time, endedAt: time, result, counts }),
  Page,
  Link: object({
    from: text,
    to: text,
    text,
    position: count.describe('Its place among the links of `from`, from 0.'),
    label: text.nullable().describe('The option `label` with which a step followed it.'),
  }),
  StoredPage: Page.extend({ emitted: array(item), response: StoredResponse.nullable() }),
  HoldPages: object({ lastGood: StoredResponse.nullable(), firstBad: StoredResponse.nullable() }),
  StoredResponse,

  Repair: object({
    file: text,
    text: text
      .nullable()
      .describe('The spider written anew. It is null for a spider in code, and if nothing was repaired.'),
    result: z.enum(['repaired', 'partial', 'none']),
    message: text,
    pages: count.describe('How many were read.'),
    rules: array(
      object({
        step: text,
        rule: text.describe('Its place in the step, such as fields.price or follow[0].'),
        status: z.enum(RULE_STATUSES),
        selector: item.nullable().describe('The new one, with the options that go with it.'),
        agreement,
        note: text.nullable(),
      }),
    ),
    problems: array(object({ url: text, error: text })).describe('Sampled pages that were of no use, or that fail.'),
  }),
  Checked: object({
    mistakes: array(object({ message: text, line: count.nullable(), column: count.nullable() })),
    spider: object(outline).nullable(),
    needs: array(object({ name: text, secret: boolean() }))
      .optional()
      .describe('The params that a run must be given, if any.'),
  }),
  Tried: object({
    url: text.describe('After redirects.'),
    step: text,
    choice: object({
      reason: text,
      candidates: array(text).describe('Where nothing decides, the steps that it may be.'),
    })
      .optional()
      .describe('Why this step, if the spider has several and none was named.'),
    status: count.nullable(),
    type: text.nullable(),
    redirects: array(text),
    error: text.nullable(),
    items: array(object({ key: text.nullable(), item })),
    requests: array(
      object({
        url: text,
        step: text,
        method: text,
        anchor: text,
        role: text.optional(),
        body: text.optional(),
        data: item.optional(),
        skipped: text.optional().describe('Why a crawl would not make it.'),
      }),
    ),
    reports: array(z.unknown()),
    unmatched: array(text).describe('The rules that matched nothing.'),
    notes: array(text),
    logs: array(object({ level: text, message: text })),
  }),
  Fetched: object({ url: text.describe('After redirects.'), status: count, html: text, notes: array(text) }),
  Asset: object({ url: text.describe('After redirects.'), type: text, base64: text }),
  Built,
  SpiderVersion,
  KeptSpider: SpiderVersion.extend({ text }),

  LogEntry: object({ seq: count, time, level: text, crawl: text.optional(), message: text, fields: item }),
  Node: object({
    id: text,
    role: z.enum(['coordinator', 'worker']),
    alive: boolean(),
    leader: boolean().optional(),
    host: text.optional(),
    version: text.optional(),
    seenAt: time.optional(),
  }),
  BackedUp: object({ folder: text, bytes: count }),
  ExampleShop: object({ url: text }),
  Identity: object({
    name: text,
    role,
    version: text,
    timezone: text.describe("The daemon's, which holds for a schedule that names none."),
    routes: array(text).describe('Their operation ids.'),
  }),
  User: object({ name: text, role, createdAt: time }),
  UserToken: object({ name: text, role, token: text }),
  AuditEntry: object({
    at: time,
    user: text,
    address: text.nullable(),
    action: text.describe('The operation id.'),
    crawl: text.nullable(),
    detail: text,
    outcome: z.enum(['done', 'forbidden', 'failed']),
  }),
} as const;
