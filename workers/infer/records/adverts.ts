// Records that are paid for, and what marks them.
import { anyWord, type Box, wordsOf } from '../boxes.js';
import { groupBy, shareOf } from '../counting.js';
import { classesOf } from '../selectors/classes.js';
import { cssName, cssValue } from '../selectors/quoting.js';
import { isHeading } from './score.js';

const ADVERT_WORDS = anyWord(
  'ads? adv advert adverts advertisement advertorial adsbygoogle adslot sponsored sponsor promoted promo-(?:tile|card|banner|block|item)',
);
const ADVERT_LABEL =
  /^\W*(?:ad|advert|advertisement|advertorial|sponsored(?: (?:by .{1,30}|content|post|link|listing|product|result))?|promoted|paid (?:post|content)|partner content|anzeige|werbung|gesponsert|publicité|sponsorisée?|publicidad|patrocinado|publicidade|pubblicità|sponsorizzato|advertentie|gesponsord|reklama?|sponsorowane|annons|реклама|广告|廣告|広告|スポンサー|PR|광고)\W*$/iu;

function markOf({ element, isLink }: Box): string | undefined {
  if (isLink && /\bsponsored\b/i.test(element.attribute('rel') ?? '')) return '[rel~=sponsored]';
  const name = classesOf(element).find(
    (one) => !/^(?:tag|category)-/.test(one) && ADVERT_WORDS.test(wordsOf(one).join(' ')),
  );
  if (name !== undefined) return `.${cssName(name)}`;
  const flag = element.attributes.find(
    (one, i) =>
      i % 2 === 0 &&
      /^data-(?:is-)?(?:ad|ad-.*|sponsored|promoted)$/.test(one) &&
      !/^(?:false|no|0)$/i.test(element.attributes[i + 1]!),
  );
  if (flag === undefined) return undefined;
  const value = element.attribute(flag)!;
  return /^(?:true|yes|1)$/i.test(value) ? `[${flag}=${cssValue(value)}]` : `[${flag}]`;
}

/** By its whole text, since "Ad" is also the start of "Adidas". */
function labelFilter({ tag, classes: [name], ownText }: Box): string {
  const lead = /^.+? by /i.exec(ownText)?.[0].trim();
  const test = lead === undefined ? `:text-is(${cssValue(ownText)})` : `:contains(${cssValue(lead)})`;
  return `:not(:has(${cssName(tag)}${name ? `.${cssName(name)}` : ''}${test}))`;
}

/** Each sign that a record is an advert, as the end of a selector that would leave it out. The most lasting come first. */
export function advertFilters(record: Box): string[] {
  const inner = record.all().slice(1, 200);
  const own = markOf(record);
  // An empty slot for an advert may stand in any record.
  const isBadge = (box: Box): boolean => box.characters > 0 && box.characters < 30 && box.parent!.ownText.length < 30;
  // So may a paid link in its text, which is not the record's own.
  const main = (inner.find(isHeading)?.all() ?? []).find(({ isLink }) => isLink) ?? inner.find(({ isLink }) => isLink);
  const marks = inner.flatMap((box) => ((box.isLink ? box === main : isBadge(box)) ? (markOf(box) ?? []) : []));
  const labels = inner.filter(
    (box) =>
      ADVERT_LABEL.test(box.ownText) &&
      box.children.length === 0 &&
      !box.upTo(record).some(({ tag }) => /^(?:h\d|td)$/.test(tag)),
  );
  return [
    ...(own === undefined ? [] : [`:not(${own})`]),
    ...marks.map((mark) => `:not(:has(${mark}))`),
    ...labels.map(labelFilter),
  ];
}

export function advertsAmong(records: readonly Box[]): Box[] {
  // Beside "NY" and "TX", "PR" is Puerto Rico.
  const haveCodes = shareOf(records, (record) => record.all().some(({ ownText }) => /^[A-Z]{2}$/.test(ownText))) > 0.5;
  const signs = records.map((record) =>
    [...new Set(advertFilters(record))].filter((filter) => !(haveCodes && /:text-is\([A-Z]{2}\)/.test(filter))),
  );
  // On a site of small ads, every record says "ad".
  const uses = groupBy(signs.flat(), (filter) => filter);
  return records.filter((_, i) => signs[i]!.some((filter) => uses.get(filter)!.length <= records.length / 2));
}
