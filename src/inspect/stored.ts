// Responses from the archive.
// A stored page must read here exactly as its step read it, so this one pure module of the workers is shared.
// eslint-disable-next-line no-restricted-syntax
import { Content } from '../../workers/page/content.js';
import { Archive } from '../archive/archive.js';
import { decodeResponse, encodeWarcinfo } from '../archive/record.js';
import { OperationError, UsageError } from '../model/errors.js';
import type { JsonObject } from '../model/json.js';
import type { ArchiveRef, PageRecord } from '../model/records.js';
import { isoOf, parsePeriod, type Period } from '../protocol/moment.js';
import { Problem } from '../protocol/problem.js';
import type { Request, Shape } from '../protocol/routes.js';
import { readProgress } from '../crawl/progress.js';
import { lookUp } from './lookup.js';
import { pageOf, recordWithId } from './pages.js';
import type { Subject } from './subject.js';

type StoredResponse = Shape<'StoredResponse'>;

function responseOf(record: Uint8Array | undefined): StoredResponse | null {
  if (!record) return null;
  const { body, date, ...head } = decodeResponse(record);
  const page = new Content(body, head.headers, head.url);
  const content =
    page.kind === 'binary'
      ? { encoding: 'base64' as const, body: body.toString('base64') }
      : { encoding: 'text' as const, body: page.text };
  return { ...head, date: isoOf(date), ...content };
}

async function readAt({ archiveFolder }: Subject, ref: ArchiveRef | undefined): Promise<Uint8Array | undefined> {
  return ref && new Archive(archiveFolder).read(ref);
}

const recordsIn = ({ archiveFolder }: Subject, period: Period, types?: string[]): AsyncGenerator<Uint8Array> =>
  new Archive(archiveFolder).records(period, types);

/** Only a page's latest response is indexed, so this reads the whole period. */
async function latestIn(subject: Subject, url: string, period: Period): Promise<Uint8Array> {
  let latest: Uint8Array | undefined;
  for await (const record of recordsIn(subject, period)) if (decodeResponse(record).url === url) latest = record;
  if (!latest) throw new Problem('missing', `The archive has no response for ${url} from that time.`);
  return latest;
}

async function choose(subject: Subject, { url, id }: Request<'PageChoice'>): Promise<[id: string, record: PageRecord]> {
  if (id !== undefined) return [id, await recordWithId(subject, id)];
  if (url === undefined) throw new UsageError('Give the page\'s "url" or its "id".');
  const found = await lookUp(subject, url);
  const trace =
    found.traces.find(({ record }) => record?.content ?? record?.failedPage) ??
    found.traces.find(({ record }) => record);
  if (!trace?.record)
    throw new Problem('missing', `No page is stored for ${found.url}. \`crawlctl why\` says why not.`);
  return [trace.id, trace.record];
}

export async function storedPage(subject: Subject, choice: Request<'PageChoice'>): Promise<Shape<'StoredPage'>> {
  const period = parsePeriod(choice);
  const [id, record] = await choose(subject, choice);
  const { content, failedPage } = record;
  const archived =
    (period.since ?? period.until) === undefined
      ? await readAt(subject, failedPage?.ref ?? content?.archived)
      : await latestIn(subject, content?.url ?? record.url, period);
  const emitted = (content?.items ?? []).map(({ json }) => JSON.parse(json) as JsonObject);
  return { ...pageOf(id, record), emitted, response: responseOf(archived) };
}

export async function holdPages(subject: Subject): Promise<Shape<'HoldPages'>> {
  const { name } = subject.definition;
  const { hold } = await readProgress(subject.store, name);
  if (!hold) throw new OperationError(`The crawl "${name}" is not held.`);
  const [good, bad] = [await readAt(subject, hold.lastGood?.archived), await readAt(subject, hold.firstBad.archived)];
  return { lastGood: responseOf(good), firstBad: responseOf(bad) };
}

/** A period with no responses gives a file with none. A crawl with none at all has most likely not been archived. */
export async function* dumpArchive(subject: Subject, period: Period, withRequests = false): AsyncGenerator<Uint8Array> {
  const { name } = subject.definition;
  const all = recordsIn(subject, {});
  const { done: empty } = await all.next().finally(() => all.return(undefined));
  if (empty) throw new OperationError(`The archive of "${name}" has no responses. Set archive=true to keep them.`);
  yield encodeWarcinfo(`${name}.warc.gz`);
  yield* recordsIn(subject, period, withRequests ? ['response', 'request'] : ['response']);
}
