// Jobs and outcomes as JSON, which every release of Node reads alike.
import type { Job } from '../model/job.js';
import type { Outcome } from '../model/outcome.js';

/** Past this, jobs or outcomes are sent in several parts. */
const PART_CHARACTERS = 4 * 2 ** 20;

/** The data of one BullMQ job: what one commit gives one worker. */
export interface JobBatch {
  /** The node that gets the outcomes. */
  readonly leader: string;
  /** By the database's clock. Later, its jobs end as `lost` and fetch nothing. */
  readonly startBy: number;
  /** Names and addresses, for a later leader, which keeps them closed while the batch is open. */
  readonly hosts: readonly string[];
  /** These are JSON inside JSON, as PostgreSQL takes no NUL or lone surrogate in a string. */
  readonly contexts: readonly string[];
  readonly jobs: readonly string[];
}

/** An outcome as JSON. */
export type WireOutcome = string;

type Fields = Record<string, unknown>;

const toText = (bytes: unknown): string => {
  const { buffer, byteOffset, byteLength } = bytes as Uint8Array;
  return Buffer.from(buffer, byteOffset, byteLength).toString('base64');
};

const toBytes = (text: unknown): Uint8Array => Buffer.from(text as string, 'base64');

/** Only these fields are looked at, as a spider's own data may have any shape. */
function convertBytes(fields: Fields, convert: (value: unknown) => unknown): Fields {
  const converted = { ...fields };
  for (const name of ['archived', 'links', 'record']) {
    // A repair's links are a plain list.
    if (fields[name] !== undefined && !Array.isArray(fields[name])) converted[name] = convert(fields[name]);
  }
  if (fields.pages) converted.pages = (fields.pages as Fields[]).map((page) => convertBytes(page, convert));
  if (fields.output) converted.output = convertBytes(fields.output as Fields, convert);
  return converted;
}

/** Splits texts into runs of a bounded size, in order. */
export function inParts<Member>(members: readonly Member[], textOf: (member: Member) => string): Member[][] {
  const parts: Member[][] = [];
  let size = Infinity;
  for (const member of members) {
    if (size > PART_CHARACTERS) [size] = [0, parts.push([])];
    size += textOf(member).length;
    parts.at(-1)!.push(member);
  }
  return parts;
}

export const hostOf = (job: Job): string | undefined => ('route' in job ? new URL(job.url).hostname : undefined);

/** The host that the job asks, and that host's addresses. */
export function hostsOf(job: Job): string[] {
  return job.kind === 'page' || job.kind === 'robots' ? [hostOf(job)!, ...(job.route.addresses ?? [])] : [];
}

export function packBatches(jobs: readonly Job[], leader: string, startBy: number): JobBatch[] {
  const contexts = [...new Set(jobs.map(({ context }) => context))];
  const encoded = jobs.map((job) => ({
    hosts: hostsOf(job),
    text: JSON.stringify({ ...convertBytes({ ...job }, toText), context: contexts.indexOf(job.context) }),
  }));
  return inParts(encoded, ({ text }) => text).map((part) => ({
    leader,
    startBy,
    hosts: [...new Set(part.flatMap(({ hosts }) => hosts))],
    contexts,
    jobs: part.map(({ text }) => text),
  }));
}

export function unpackBatch({ contexts, jobs }: JobBatch): Job[] {
  return jobs.map((text) => {
    const fields = convertBytes(JSON.parse(text) as Fields, toBytes);
    return { ...fields, context: contexts[fields.context as number] } as Job;
  });
}

export const encodeOutcome = (outcome: Outcome): WireOutcome => JSON.stringify(convertBytes({ ...outcome }, toText));

/** The host has also rested for as long as the outcome was on its way. */
export function decodeOutcome(text: WireOutcome, travelMs: number): Outcome {
  const outcome = convertBytes(JSON.parse(text) as Fields, toBytes) as unknown as Outcome;
  const { timing } = outcome;
  return timing ? { ...outcome, timing: { ...timing, sinceMs: timing.sinceMs + Math.max(0, travelMs) } } : outcome;
}
