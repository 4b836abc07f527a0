// A calendar has a page for every month, each with its own title, so only the date in the URL tells where to stop.
import { LIMITS } from '../model/limits.js';

const AHEAD = LIMITS.trapYearsAhead.value;
const BACK = LIMITS.trapYearsBack.value;

const CALENDAR = /(?<![a-z])(?:[ck]alend[a-z]*|cal|agenda)(?![a-z])/i;
/** An archive is asked for old dates with these too, so they bound only the future. */
const DATED = /[/=](?:events?|schedule)(?![a-z])|[?&;](?:[\w-]*[_-])?(?:date|day|week|month)=/i;

const YEAR = '(1[89]\\d\\d|2[01]\\d\\d)';
/** 2031-05, 2031/05/17, 2031/5 or 20310517, as a whole segment or value. */
const YEAR_FIRST = new RegExp(
  `[/=]${YEAR}(?:[-/](?:0?[1-9]|1[0-2])(?:-\\d\\d?)?|(?:0[1-9]|1[0-2])(?:[0-3]\\d)?)(?=[/?&;.]|$)`,
);
const YEAR_NAMED = new RegExp(`[?&;/](?:\\w*_)?(?:year|yr|y)[=/]${YEAR}(?!\\w)`, 'i');
/** Outside a calendar, `2045/3` may be an id and a page number. */
const PLAIN_DATE = /\d{4}-\d\d|year=/i;

/** Why this path and query is a calendar's page that nobody has filled, if it is. */
export function calendarTrap(target: string): string | undefined {
  const written = (YEAR_NAMED.exec(target) ?? YEAR_FIRST.exec(target))?.[1];
  if (written === undefined) return undefined;
  const isCalendar = CALENDAR.test(target);
  if (!isCalendar && !(DATED.test(target) && PLAIN_DATE.test(target))) return undefined;
  const ahead = Number(written) - new Date().getUTCFullYear();
  if (ahead > AHEAD) return `it is a calendar's page for ${written}, more than ${AHEAD} years ahead`;
  return isCalendar && -ahead > BACK
    ? `it is a calendar's page for ${written}, more than ${BACK} years back`
    : undefined;
}
