// Numbers and dates as sites write them. What could be read in two ways is a problem, never a guess.
export { type DateHints, readDate } from './values/date.js';
export { dateText, joinsDigits, languageOf, numberText } from './values/markup.js';
export { type NumberHints, readNumber } from './values/number.js';
