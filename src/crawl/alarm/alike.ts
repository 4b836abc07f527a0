// Values that have become all alike: a new theme puts the site's name where each title was, or a sick shop prices all at 0.
// The first such value looks like any change, so changes wait for the round's end until there is reason to trust them.
import { quickHash } from '../../model/identity.js';
import type { JsonObject, JsonValue } from '../../model/json.js';
import { quoted } from '../../model/quote.js';
import type { HoldPage } from '../../model/status.js';

const LONGEST_SHOWN = 80;
/** Items of a step that are looked at before any of its changes is trusted, and earlier items that show how a field varies. */
const SAMPLE = 32;
const MOST_FIELDS = 50;
const GROUPS_A_FIELD = 4;
const LONGEST_LABEL = 200;

/** Items whose field has one and the same value now. */
export interface Group {
  readonly value: number;
  items: number;
  /** Those among them that had another value before. */
  changed: number;
  readonly example: { readonly page: HoldPage; readonly before: string; readonly now: string };
  readonly isLabel: boolean;
}

interface FieldValues {
  readonly field: string;
  /** Of the sample: how many had a value, and how many different ones. `seen` lasts until the sample is whole. */
  filled: number;
  distinct: number;
  seen: number[];
  readonly groups: Group[];
}

export interface Values {
  sampled: number;
  readonly fields: FieldValues[];
}

export interface Compared {
  readonly item: JsonObject;
  /** Its JSON, and the ledger's for its key. */
  readonly json: string;
  readonly before: string | undefined;
}

/** The name under which a field's sameness is accepted. Its loss is another matter. */
export const samenessOf = (field: string): string => `(alike) ${field}`;

export const noValues = (): Values => ({ sampled: 0, fields: [] });

export const isEmpty = (value: JsonValue | undefined): boolean =>
  value === undefined || value === null || value === '' || (Array.isArray(value) && value.length === 0);

export const shown = (value: JsonValue | undefined): string =>
  isEmpty(value) ? 'nothing' : quoted(value!, LONGEST_SHOWN);

function hashOf(value: JsonValue): number {
  const text = JSON.stringify(value);
  return quickHash(text.slice(0, 2000), text.length);
}

/** A name or a title seldom changes, so waiting costs little. Prices and long texts change all the time. */
const isLabel = (value: JsonValue): boolean =>
  typeof value === 'string' && value.length <= LONGEST_LABEL && (/\p{L}{4}/u.test(value) || !/\d/.test(value));

const isZero = (value: JsonValue): boolean =>
  value === 0 || (typeof value === 'string' && /^\D*0[0.,]*\D*$/.test(value));

const varies = ({ filled, distinct }: FieldValues): boolean => distinct >= Math.max(3, filled / 2);

function valuesOf({ fields }: Values, field: string): FieldValues | undefined {
  const known = fields.find((values) => values.field === field);
  if (known || fields.length >= MOST_FIELDS) return known;
  fields.push({ field, filled: 0, distinct: 0, seen: [], groups: [] });
  return fields.at(-1);
}

/** Learns how each field used to vary, from the first items that the ledger had. */
export function sample(values: Values, items: readonly Compared[]): void {
  for (const { before } of items) {
    if (values.sampled >= SAMPLE) return;
    if (before === undefined) continue;
    for (const [field, value] of Object.entries(JSON.parse(before) as JsonObject)) {
      const known = isEmpty(value) ? undefined : valuesOf(values, field);
      if (!known) continue;
      known.filled++;
      if (!known.seen.includes(hashOf(value))) known.distinct = known.seen.push(hashOf(value));
    }
    if (++values.sampled === SAMPLE) for (const known of values.fields) known.seen = [];
  }
}

/** The smallest group makes room, so that the one which matters can form at any time. */
function join({ groups }: FieldValues, value: JsonValue, example: () => Group['example']): Group {
  const hash = hashOf(value);
  let group = groups.find((known) => known.value === hash);
  if (!group) {
    group = { value: hash, items: 0, changed: 0, example: example(), isLabel: isLabel(value) };
    groups.sort((a, b) => b.items - a.items).splice(GROUPS_A_FIELD - 1, 1, group);
  }
  group.items++;
  group.changed++;
  return group;
}

/** Counts the item's new values, and tells whether it has to wait. `given` is how many items its step gave before it. */
export function mustWait(values: Values, { item, json, before }: Compared, page: HoldPage, given: number): boolean {
  if (json === before) return false;
  const old = before === undefined ? undefined : (JSON.parse(before) as JsonObject);
  let waits = false;
  for (const known of values.fields) {
    const { field } = known;
    const value = Object.hasOwn(item, field) ? item[field]! : null;
    if (isEmpty(value) || (values.sampled >= SAMPLE && !varies(known))) continue;
    if (!old) {
      const group = known.groups.length > 0 && known.groups.find((alike) => alike.value === hashOf(value));
      if (group) group.items++;
      waits ||= Boolean(group);
    } else if (Object.hasOwn(old, field) && !isEmpty(old[field]) && hashOf(old[field]!) !== hashOf(value)) {
      const group = join(known, value, () => ({ page, before: shown(old[field]), now: shown(value) }));
      waits ||= given < SAMPLE || group.items > 1 || group.isLabel || isZero(value);
    }
  }
  return waits || (!old && given < SAMPLE);
}

/** The largest group of each field that used to vary. New items alone may well share a value, such as today's date. */
export function alikeGroups({ fields }: Values): (Group & { readonly field: string })[] {
  return fields.flatMap((known) => {
    const largest = known.groups.reduce<Group | undefined>((a, b) => (a && a.items >= b.items ? a : b), undefined);
    return largest && largest.changed >= 2 && varies(known) ? { ...largest, field: known.field } : [];
  });
}
