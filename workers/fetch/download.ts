import { randomUUID } from 'node:crypto';
import path from 'node:path';
import { digest } from '../../src/model/identity.js';
import type { JobContext, PageJob } from '../../src/model/job.js';
import { packLinks } from '../../src/model/links.js';
import type { EmittedItem, Ending, Outcome, SetCookie } from '../../src/model/outcome.js';
import type { DownloadFilter } from '../../src/model/request.js';
import type { Settings } from '../../src/model/settings.js';
import { redirectOf, statusEnding } from './ending.js';
import { errorEnding, tooLarge } from './error.js';
import { declaredType, fitsTypes, isTelling, mediaTypeOf, SNIFF_BYTES } from './files/media-type.js';
import { fileNameFor, tagOf } from './files/name.js';
import { sweepPartials } from './files/partial.js';
import { isPresent, saveFile, type SavedFile } from './files/save.js';
import type { ResponseHead } from './http/head.js';
import { Lookahead } from './http/lookahead.js';
import { requestFor } from './request.js';
import { streamResponse, type OpenResponse } from './stream.js';

/** A download's `bodyHash` also says where the file is, as only the response told its name. */
const recordOf = ({ sha256, bytes, name }: SavedFile): string => `${sha256}/${bytes}/${name}`;

function earlierFile({ known }: PageJob, tag: string): SavedFile | undefined {
  const [sha256 = '', bytes, name] = known?.bodyHash.split('/') ?? [];
  return name?.includes(tag) ? { sha256, bytes: Number(bytes), name } : undefined;
}

/** The URL, and what else tells two downloads from it apart. */
function identityOf({ url, options: { method, body } }: PageJob): string {
  return method === undefined && body === undefined ? url : `${url} ${method ?? 'GET'} ${digest(body ?? '')}`;
}

function itemFor(identity: string, url: string, file: SavedFile, type: string, page: unknown): EmittedItem {
  const { name, bytes, sha256 } = file;
  return {
    key: `download ${identity}`,
    json: JSON.stringify({ url, path: name, bytes, sha256, type, page: page ?? null }),
  };
}

const isSuccess = ({ status }: ResponseHead): boolean => status >= 200 && status < 300;

/** Whether the head alone leaves a chance that the file passes the filter. */
function mayPass({ headers }: ResponseHead, length: number | undefined, filter: DownloadFilter = {}): boolean {
  const declared = declaredType(headers['content-type']);
  if (length !== undefined && length < (filter.minBytes ?? 0)) return false;
  return !isTelling(declared) || declared.startsWith('image/') || fitsTypes(declared, filter.types);
}

export async function runDownloadJob(job: PageJob, context: JobContext): Promise<Outcome> {
  const began = performance.now();
  const cookies: SetCookie[] = [];
  const ending = await download(job, context, cookies).catch(errorEnding);
  const timing = { tookMs: performance.now() - began, sinceMs: 0 };
  return { ...ending, attempt: job.attempt, timing, ...(cookies.length > 0 && { cookies }) };
}

async function download(job: PageJob, { crawl, settings }: JobContext, cookies: SetCookie[]): Promise<Ending> {
  const { url, options } = job;
  const identity = identityOf(job);
  const tag = tagOf(identity);
  const owner = `${crawl} ${job.id}`;
  const earlier = earlierFile(job, tag);
  const stillThere = earlier !== undefined && (await isPresent(path.join(settings.downloads, earlier.name), earlier));
  await sweepPartials(settings.downloads, owner);

  function wantsBody(head: ResponseHead, length: number | undefined): boolean {
    if (options.cookies !== false) cookies.push(...head.setCookies.map((header) => ({ url, header })));
    return isSuccess(head) && head.status !== 204 && mayPass(head, length, options.filter);
  }

  async function read({ headers, length, body }: OpenResponse): Promise<{ type: string; file?: SavedFile }> {
    const bytes = new Lookahead(body);
    const type = mediaTypeOf(declaredType(headers['content-type']), await bytes.peek(SNIFF_BYTES));
    if (!fitsTypes(type, options.filter?.types)) return { type };
    if ((length ?? 0) > settings.maxDownload) throw tooLarge('maxDownload', settings.maxDownload);
    const name = fileNameFor(url, tag, type, headers['content-disposition']);
    const minBytes = options.filter?.minBytes;
    return { type, file: await saveFile({ name, body: bytes, owner, minBytes, earlier }, settings) };
  }

  const request = requestFor(stillThere ? job : { ...job, known: undefined }, settings);
  // Servers label a .tar.gz as gzip in transit, and unpacking that would save other bytes than the file's.
  if (/\.(t?gz|svgz)$/i.test(new URL(url).pathname)) request.headers['accept-encoding'] = 'identity';
  const { head, result } = await streamResponse(request, job, settings, wantsBody, read);

  const { status, headers } = head;
  const location = redirectOf(head, url);
  if (location !== undefined) return { kind: 'redirect', status, location };
  const validators = { etag: headers.etag, lastModified: headers['last-modified'] };
  if (status === 304 && stillThere) return { kind: 'unchanged', ...validators };
  if (!isSuccess(head)) return statusEnding(head);

  const { file, type = declaredType(headers['content-type']) ?? '' } = result ?? {};
  const bodyHash = file ? recordOf(file) : '';
  if (file && bodyHash === job.known?.bodyHash) return { kind: 'unchanged', ...validators };
  const items = file ? [itemFor(identity, url, file, type, options.data?.page)] : [];
  return {
    kind: 'page',
    response: { status, type, bytes: file?.bytes ?? 0, bodyHash, ...validators },
    output: { items, links: packLinks([]) },
  };
}

/** Saves what is in memory already, as a download of `url` would be. Nothing, if the filter refuses it. */
export async function saveBytes(
  url: string,
  bytes: Uint8Array,
  declared: string,
  pageUrl: string | null | undefined,
  filter: DownloadFilter | undefined,
  settings: Settings,
): Promise<EmittedItem | undefined> {
  const type = mediaTypeOf(declaredType(declared), Buffer.from(bytes.subarray(0, SNIFF_BYTES)));
  if (!fitsTypes(type, filter?.types) || bytes.length < (filter?.minBytes ?? 0)) return undefined;
  const name = fileNameFor(url, tagOf(url), type);
  const file = await saveFile({ name, body: [bytes], owner: randomUUID() }, settings);
  return file && itemFor(url, url, file, type, pageUrl);
}
