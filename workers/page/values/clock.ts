// The time of day and the zone that may come with a date.

export interface Clock {
  /** Since midnight. */
  readonly ms: number;
  /** East of UTC. Left out where the text names no zone. */
  readonly offsetMinutes?: number;
}

/** Hours east of UTC. The American ones are those of RFC 822. */
// prettier-ignore
const ZONES: Readonly<Record<string, number>> = {
  Z: 0, UT: 0, UTC: 0, GMT: 0, EST: -5, EDT: -4, CST: -6, CDT: -5, MST: -7, MDT: -6, PST: -8, PDT: -7, AKST: -9, AKDT: -8,
  HST: -10, WET: 0, WEST: 1, BST: 1, CET: 1, CEST: 2, MEZ: 1, MESZ: 2, EET: 2, EEST: 3, MSK: 3, HKT: 8, SGT: 8, AWST: 8,
  JST: 9, KST: 9, AEST: 10, AEDT: 11, NZST: 12, NZDT: 13,
};

const HALF = String.raw` ?[AaPp]\.?[Mm]\b`;
const TIME = new RegExp(
  [
    String.raw`(?:(?<period>上午|下午|晚上|凌晨|午前|午後|오전|오후) ?|(?<=\d)T)?`,
    // An hour is told from other numbers by what follows it.
    String.raw`(?<!\d)(?<hour>\d{1,2})(?=[:h]\d\d| ?[时時点시]|\.\d\d(?:${HALF}| Uhr)|${HALF})[:h.]?(?: ?[时時点시] ?)?`,
    String.raw`(?:(?<minute>\d{1,2})(?: ?[分분])?(?:(?::|(?<=[分분]) ?)(?<second>\d{1,2})(?:[.,](?<fraction>\d+))?[秒초]?)?)?`,
    String.raw`(?: ?(?<half>[AaPp])\.?[Mm]\b\.?| Uhr)?`,
    String.raw`(?: ?\(?(?!OCT|SEPT|SAT)(?<zone>Z|UTC?|MES?Z|MSK|[A-Z]{1,3}T)\b)?`,
    String.raw`(?: ?(?<sign>[+−-])(?<zoneHour>\d{2}|(?<=[TC].)\d)(?::?(?<zoneMinute>\d{2}))?(?![\d/]|\.\d))?`,
  ].join(''),
);

/** Gives the clock and the rest of the text, or what is wrong with the clock. */
export function takeClock(text: string): { clock?: Clock; rest: string } | { problem: string } {
  const match = TIME.exec(text);
  if (!match) return { rest: text };
  const {
    period,
    hour,
    minute = 0,
    second = 0,
    fraction = 0,
    half,
    zone,
    sign,
    zoneHour,
    zoneMinute = 0,
  } = match.groups!;
  const afternoon = /^[p下晚]|[後후]$/i.test(half ?? period ?? '');
  const hours = (half ?? period) && Number(hour) <= 12 ? (Number(hour) % 12) + (afternoon ? 12 : 0) : Number(hour);
  const ms =
    ((hours * 60 + Number(minute)) * 60 + Number(second)) * 1000 + Math.floor(Number(`0.${fraction}`) * 1000 + 1e-6);
  if (
    ms > 86_400_000 ||
    Number(minute) > 59 ||
    Number(second) > 60 ||
    Number(zoneHour) > 14 ||
    Number(zoneMinute) > 59
  ) {
    return { problem: 'has no real time of day' };
  }
  const rest = `${text.slice(0, match.index)} ${text.slice(match.index + match[0].length)}`;
  if (sign) {
    return {
      clock: { ms, offsetMinutes: (sign === '+' ? 1 : -1) * (Number(zoneHour) * 60 + Number(zoneMinute)) },
      rest,
    };
  }
  if (zone === undefined) return { clock: { ms }, rest };
  // Outside RFC 822 dates, CST is as often China's time as Chicago's.
  const east = zone === 'CST' && /\p{sc=Han}|CST \d{4}/u.test(text) ? undefined : ZONES[zone];
  return east === undefined
    ? { problem: `names the time zone ${zone}, whose offset is not certain` }
    : { clock: { ms, offsetMinutes: east * 60 }, rest };
}
