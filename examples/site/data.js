// What the example site shows. All of it is made up.
const KINDS = ['Sencha', 'Assam', 'Oolong', 'Rooibos', 'Darjeeling', 'Pu-erh', 'Jasmine', 'Matcha'];
const SIZES = ['sampler', 'tin', 'chest'];

const day = (back) => new Date(Date.UTC(2024, 5, 30 - back)).toISOString().slice(0, 10);

/** Newest first. */
export const products = SIZES.flatMap((size) => KINDS.map((kind) => ({ kind, size }))).map(({ kind, size }, index) => ({
  sku: `T${101 + index}`,
  name: `${kind} ${size}`,
  price: { sampler: 4.5, tin: 18, chest: 1250 }[size] + index,
  shelf: `Shelf ${'ABC'[index % 3]}`,
  tags: [kind.toLowerCase(), size],
  added: day(index),
}));

export const sections = ['harvests', 'recipes', 'trade'];

export const stories = sections.flatMap((section, at) =>
  [1, 2, 3, 4].map((number) => ({
    section,
    path: `/news/${section}/${number}`,
    title: `Notes on ${section}, number ${number}`,
    date: day(at * 4 + number),
  })),
);

export const guide = [
  'Warm the pot, and measure two grams of leaf for each cup.',
  'Let the water cool for green tea, and keep it at the boil for black.',
  'Pour off all of the tea, so that the leaf can be used again.',
];

export const account = { user: 'guest', password: 'teapot' };

export const orders = products
  .slice(0, 5)
  .map(({ sku }, index) => ({ number: 9001 + index, sku, quantity: index + 1 }));

/** Newest first. */
const posts = [
  ['Iced tea overnight', 'Leave the leaf in cold water until morning, and it will never turn bitter.'],
  ['Water matters', 'Hard water dulls a <b>green</b> tea, so filter it before you boil it.'],
  ['Storing leaf', 'Light, air and damp spoil tea, and a closed tin keeps out all three.'],
  ['A second steeping', 'Rolled leaf opens slowly, so the second cup is often better than the first.'],
  ['Choosing a pot', 'Clay holds the heat and the taste, while glass holds neither.'],
  ['Milk first', 'Milk that goes in first is warmed slowly, and tastes less cooked.'],
  ['The spring harvest', 'The first leaves of the year are small, pale and sweet.'],
  ['Weighing leaf', 'A spoon of one tea weighs twice as much as a spoon of another.'],
  ['Tea with food', 'Smoked tea stands up to cheese, and green tea suits rice.'],
  ['Cooling the water', 'Each pour from one cup to another takes off about ten degrees.'],
  ['Opening the shop', 'We have eight teas, three shelves and one kettle.'],
].map(([title, text], index) => ({
  title,
  text,
  author: index % 2 === 0 ? 'Ada Leaf' : 'Ben Kettle',
  date: day(index * 7),
  draft: index === 0,
}));

const articles = [
  ['Assam', 'Assam is a malty [[Black tea]] from the north-east of India.'],
  ['Black tea', 'Black tea is leaf that has oxidised fully.'],
  ['Green tea', 'Green tea is heated soon after picking, so that it does not oxidise.'],
  ['Matcha', 'Matcha is a [[Green tea]] that is ground to a powder.'],
  ['Oolong', 'Oolong is leaf that has oxidised in part.'],
  ['Sencha', 'Sencha is a steamed [[Green tea]] from Japan.'],
].map(([title, text]) => ({ title, text }));

/** What can change while the site is served. Each server has a copy of its own. */
export const newContent = () => structuredClone({ products, posts, articles, redesigned: false, webhooks: [] });
