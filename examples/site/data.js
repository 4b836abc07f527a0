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
