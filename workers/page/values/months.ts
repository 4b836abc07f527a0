// Month names come from Node's own locale data.

const LANGUAGES = 'en de fr es pt it nl sv da nb fi pl cs sk hu ro tr ru uk bg el id ca ar he hi'.split(' ');

/** English is read without building the other tables. */
const ENGLISH = 'january february march april may june july august september october november december'.split(' ');

const folded = (word: string): string =>
  word
    .normalize('NFD')
    .replace(/[\p{M}.]/gu, '')
    .toLowerCase();

let byName: Map<string, number> | undefined;

function allNames(): Map<string, number> {
  const names = new Map<string, number>();
  for (const language of LANGUAGES) {
    // With a day beside it, many languages inflect the month.
    for (const style of [{ month: 'long' }, { month: 'long', day: 'numeric' }, { month: 'short' }] as const) {
      const format = new Intl.DateTimeFormat(language, { ...style, calendar: 'gregory', timeZone: 'UTC' });
      for (let month = 1; month <= 12; month++) {
        const written = format.formatToParts(Date.UTC(2001, month - 1, 15)).find(({ type }) => type === 'month');
        const name = folded(written?.value.split(/[ ’']/).at(-1) ?? '');
        // A word that two languages use for different months names none.
        if (name.length >= 3) names.set(name, (names.get(name) ?? month) === month ? month : 0);
      }
    }
  }
  return names;
}

/** From 1 to 12. */
export function monthNamed(word: string): number | undefined {
  const name = folded(word);
  if (name.length < 3) return undefined;
  const english = ENGLISH.findIndex((month) => month.startsWith(name)) + 1;
  return english || (byName ??= allNames()).get(name) || undefined;
}
