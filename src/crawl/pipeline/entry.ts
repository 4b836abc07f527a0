import type { PackedLinks } from '../../model/links.js';
import type { PageHistory } from '../../model/records.js';
import type { PageResult } from '../result.js';

/** A result on its way through the stages, with what the earlier ones found. */
export interface Entry {
  readonly result: PageResult;
  /** Its depth, which is less than the request's if a shorter way to it was found meanwhile. */
  depth: number;
  links?: PackedLinks;
  /** The `next` links to follow, by id, with their page numbers. */
  nextPages?: ReadonlyMap<string, number>;
  /** Why its links were not all followed. */
  cut?: string;
  /** It is a `done`, and a page below it that an earlier round read has failed. What it gave before stands. */
  partial?: true;
  /** How many requests it has queued. */
  admitted: number;
  /** What the redesign alarm misses on it, and the places of the items that it keeps back. */
  missing?: readonly string[];
  withheld?: ReadonlySet<number>;
  /** What `refresh: auto` keeps of it. */
  history?: PageHistory;
}

/** One stage of the pipeline. It gets all the results of a turn at once, so that it can batch its reads. */
export type Stage = (entries: readonly Entry[]) => Promise<void>;
