// What to call a column: its label, the usual word for what its markup says, or its own class.
import type { DeclaredField } from '../../../src/spider/declared/schema.js';
import { anyWord, type Box, wordsOf } from '../boxes.js';
import { commonestOf, meanOf, sampleOf, shareOf } from '../counting.js';
import { kindOfName } from '../selectors/classes.js';
import { type Cell, cellsIn, chainOf, type Column, isMany, textsIn } from './column.js';
import { COUNT } from './types.js';

export interface Naming {
  readonly name: string;
  readonly source: 'label' | 'usual' | 'own' | 'none';
}

const USUAL = Object.entries({
  sku: 'sku',
  author: 'authors? byline by writer user-?(?:name|link) poster',
  brand: 'brand vendor manufacturer',
  company: 'company employer organi[sz]ation',
  category: 'category categories cat-links cat',
  tags: 'tags? keywords',
  rating: 'rating stars?',
  reviews: 'reviews review-count',
  comments: 'comments comment-count',
  location: 'location city locality',
  address: 'address',
  salary: 'salary',
  availability: 'availability stock',
  price: 'price',
  summary: 'excerpt summary teaser snippet abstract',
  description: 'description desc',
  date: 'date published posted-on pubdate timestamp',
}).map(([name, words]) => ({ name, words: anyWord(words) }));

/** Words of a class that say how a thing is laid out, not what it is. */
const EMPTY_WORDS =
  anyWord(`wp mw block card item items entry post product list listing result results row col cell box wrap wrapper
  container inner outer content text txt value field meta info data details? link links label body main first last left right top bottom
  small large bold muted primary secondary span div el element module component js c o is has views`);
const LONGEST_NAME = 40;

const snakeCase = (words: readonly string[]): string => words.join('_').slice(0, LONGEST_NAME);

function ownName({ element, classes }: Box): string | undefined {
  const written = [
    element.attribute('itemprop'),
    ...classes.filter((name) => kindOfName(name) === 'meaning'),
    element.attribute('data-testid'),
  ];
  const names = written.map((name) =>
    wordsOf(name?.split('--')[0]!.split('__').at(-1) ?? '').filter(
      (word) => !EMPTY_WORDS.test(word) && /^\p{L}{2}/u.test(word),
    ),
  );
  const words = names.find(({ length }) => length > 0);
  return words && snakeCase(words.slice(-2));
}

function namingOf(cell: Cell, isInRecord: (box: Box) => boolean): Naming | undefined {
  const chain = chainOf(cell).filter(isInRecord).reverse();
  // "Tagged" may be all that a parent adds.
  const parents = chainOf(cell)[0]!
    .upTo()
    .slice(1, 3)
    .filter(
      (box) =>
        isInRecord(box) &&
        box.children.filter(({ tag, characters }) => characters > 0 && tag !== chain.at(-1)?.tag).length === 0 &&
        new Set(box.children.map(({ classes }) => classes.join())).size === 1,
    );
  for (const box of [...chain, ...parents]) {
    const words = `${box.words} ${box.element.attribute('rel') ?? ''}`;
    const usual = USUAL.find((one) => one.words.test(words));
    if (usual) return { name: usual.name, source: 'usual' };
  }
  const name = [...chain, ...parents].map(ownName).find(Boolean);
  return name === undefined ? undefined : { name, source: 'own' };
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
      name: /updated|modified/.test(name ?? '')
        ? 'updated'
        : naming?.source === 'own' && !/time|date/.test(name!)
          ? name!
          : 'date',
      source: 'usual',
    };
  const counted = COUNT.exec(cells[0]!.text)?.[1];
  if (counted !== undefined) return { name: `${counted.toLowerCase().replace(/y$/, 'ie')}s`, source: 'usual' };
  if (naming) return naming;
  if (cells.every((cell) => chainOf(cell).some(({ tag }) => tag === 'time'))) return { name: 'date', source: 'usual' };
  // "Brand 1" and "Ships in 4 days" say what they are.
  const wordings = textsIn(column).map((text) =>
    /\d/.test(text) && text.length < 30 ? snakeCase(wordsOf(text.replace(/\d/g, ' '))) : '',
  );
  const wording = commonestOf(wordings);
  if (wording && kind !== 'money' && shareOf(wordings, (one) => one === wording) > 0.6)
    return { name: wording, source: 'none' };
  const isLong =
    kind === 'prose' || meanOf(cells, ({ text }) => text.length) > 60 || cells.every(({ box }) => box.tag === 'dd');
  return {
    name: kind === 'money' ? 'amount' : isMany(column) ? 'list' : isLong ? 'description' : (type ?? 'text'),
    source: 'none',
  };
}

export function unusedName(name: string, taken: readonly string[]): string {
  let unused = name;
  for (let count = 2; taken.includes(unused) || unused === '__proto__'; count++) unused = `${name}_${count}`;
  return unused;
}
