// What to call a column: its label, the usual word for what its markup says, or its own class.
import type { DeclaredField } from '../../../src/spider/declared/schema.js';
import { anyWord, type Box, wordsOf } from '../boxes.js';
import { commonestOf, meanOf, sampleOf, shareOf } from '../counting.js';
import { kindOfName, stemOf } from '../selectors/classes.js';
import { type Cell, cellsIn, chainOf, type Column, isMany, textsIn } from './column.js';
import { COUNT } from './types.js';

export interface Naming {
  readonly name: string;
  readonly source: 'label' | 'usual' | 'own' | 'none';
}

const USUAL = Object.entries({
  price: 'price',
  sku: 'sku',
  author: 'authors? byline by writer user-name user poster',
  brand: 'brand vendor manufacturer',
  company: 'company employer organi[sz]ation',
  category: 'category categories cat',
  tags: 'tags? keywords',
  rating: 'rating stars?',
  reviews: 'reviews?',
  comments: 'comments comment-count',
  location: 'location city locality',
  address: 'address',
  salary: 'salary',
  availability: 'availability stock',
  summary: 'excerpt summary teaser snippet abstract',
  description: 'description desc (?:ref)?purpose',
  date: 'date published posted-on pubdate timestamp',
}).map(([name, words]) => ({ name, ending: new RegExp(`${anyWord(words).source}(?:name|count|status|line)?$`) }));

/** What a column's values say of it, where its markup says nothing. */
const BY_VALUES = Object.entries({
  availability:
    /\b(?:(?:in|out of|low) stock|sold out|(?:only )?\d+ left|pre-?order|(?:un)?available|auf lager|lieferbar|ausverkauft|en stock|rupture|épuisé|agotado|disponib(?:le|ile)|esaurito|op voorraad|uitverkocht)|在庫|в наличии/i,
  rating: /^[★☆⭐]|^[0-5](?:[.,]\d+)? ?(?:[★⭐]|stars?$|(?:\/|out of) ?5)/u,
  discount: /^[-−–] ?\d+ ?%$|^\d+ ?% off$/i,
  phone: /^\+\d[\d ()./-]{7,}$/,
  weight: /^\d[\d.,]* ?(?:k?g|lbs?|oz)$/,
});

/** Words of a class that say how a thing is laid out, not what it is. */
const EMPTY_WORDS =
  anyWord(`wp mw block card item items entry post product list listing result results row col cell box wrap wrapper
  container inner outer content text txt value field meta info data details? link links label body main first last left right top bottom
  small large bold muted primary secondary span div el element module component js c o is has views
  term terms taxonomy inline unstyled`);
const LONGEST_NAME = 40;

const snakeCase = (words: readonly string[]): string => words.join('_').slice(0, LONGEST_NAME);

/** What a box's names say it is: `company name` for `job-card__company-name--large`. */
function phrasesOf({ element, classes }: Box): string[][] {
  const names = classes.flatMap((name) => (kindOfName(name) === 'meaning' ? name : (stemOf(name) ?? [])));
  const written = [element.attribute('itemprop'), ...names, element.attribute('data-testid'), element.attribute('id')];
  return written.flatMap((name) => {
    const own = name
      ?.replace(/^field--name-|[-_]+$/g, '')
      .split('--')[0]!
      .split('__')
      .at(-1);
    const words = wordsOf(own ?? '').filter((word) => !EMPTY_WORDS.test(word));
    return words.length > 0 && words.every((word) => /^\p{L}+$/u.test(word)) ? [words] : [];
  });
}

/** Among many classes for looks, one that is unknown is for looks too. */
const isStyled = ({ classes }: Box): boolean =>
  classes.length > 4 || classes.filter((name) => kindOfName(name) === 'utility').length > 2;

/** It holds nothing else but words such as "Tagged". */
const isWrapper = ({ children }: Box): boolean =>
  new Set(children.filter(({ text }) => /[\p{L}\p{N}]/u.test(text)).map(({ tag, classes }) => [tag, ...classes].join()))
    .size === 1;

function namingOf(cell: Cell, isInRecord: (box: Box) => boolean): Naming | undefined {
  const chain = chainOf(cell);
  const parents = chain[0]!
    .upTo()
    .slice(1, 3)
    .filter((_, i, all) => all.slice(0, i + 1).every(isWrapper));
  const boxes = [...chain.reverse(), ...parents].filter(isInRecord);
  const rels = chain.flatMap(({ element }) => wordsOf(element.attribute('rel') ?? ''));
  const phrases = [...boxes.flatMap(phrasesOf).map((words) => words.join(' ')), ...rels];
  const [usual] = phrases.flatMap((phrase) =>
    USUAL.filter(({ name, ending }) => ending.test(phrase) && (name !== 'price' || /\d/.test(cell.text))),
  );
  if (usual) return { name: usual.name, source: 'usual' };
  const words = boxes
    .filter((box) => !isStyled(box))
    .flatMap(phrasesOf)
    .find((phrase) => phrase.at(-1)!.length > 2);
  return words && { name: snakeCase(words.slice(-2)), source: 'own' };
}

export function nameOf(column: Column, type: DeclaredField['type'], isInRecord: (box: Box) => boolean): Naming {
  const { label, hasHeader, kind } = column;
  if (label !== undefined) return { name: hasHeader ? label : snakeCase(wordsOf(label)), source: 'label' };
  const cells = sampleOf(cellsIn(column), 12);
  const namings = cells.map((cell) => namingOf(cell, isInRecord));
  const name = commonestOf(namings.map((naming) => naming?.name));
  const naming = namings.find((one) => one?.name === name);
  if (type === 'date')
    return {
      name: /updated|modified/.test(name ?? '') ? 'updated' : 'date',
      source: 'usual',
    };
  const counted = COUNT.exec(cells[0]!.text)?.[1];
  if (counted !== undefined) return { name: `${counted.toLowerCase().replace(/y$/, 'ie')}s`, source: 'usual' };
  if (cells.every(({ text }) => /^\S+@\S+\.\w+$/.test(text))) return { name: 'email', source: 'usual' };
  const isLong = kind === 'prose' || meanOf(cells, ({ text }) => text.length) > 60;
  if (naming && !(naming.source === 'own' && (kind === 'prose' || (isLong && naming.name.includes('_')))))
    return naming;
  if (cells.every((cell) => chainOf(cell).some(({ tag }) => tag === 'time'))) return { name: 'date', source: 'usual' };
  const evident = BY_VALUES.find(([, pattern]) => shareOf(cells, ({ text }) => pattern.test(text)) > 0.6);
  if (evident && !isLong) return { name: evident[0], source: 'none' };
  // "Brand 1" and "Ships in 4 days" say what they are.
  const wordings = textsIn(column).map((text) =>
    text.length < 30 ? snakeCase(wordsOf(text.replace(/\d|(?<= )\p{Lu}$/gu, ' '))) : '',
  );
  const wording = commonestOf(wordings);
  if (
    wording &&
    new Set(textsIn(column)).size > 1 &&
    kind !== 'money' &&
    shareOf(wordings, (one) => one === wording) > 0.6
  )
    return { name: wording, source: 'none' };
  const describes = isLong || cells.every(({ box }) => box.tag === 'dd');
  return {
    name: kind === 'money' ? 'amount' : isMany(column) ? 'list' : describes ? 'description' : (type ?? 'text'),
    source: 'none',
  };
}

export function unusedName(name: string, taken: readonly string[]): string {
  let unused = name;
  for (let count = 2; taken.includes(unused) || unused === '__proto__'; count++) unused = `${name}_${count}`;
  return unused;
}
