// What the reader of the tutorial does to the site, and the webhook that shows what crawld has sent.
const MOST_WEBHOOKS = 100;

const plain = (status, text) => ({
  status,
  headers: { 'content-type': 'text/plain; charset=utf-8' },
  body: `${text}\n`,
});

class Refusal extends Error {}

function productIn({ products }, form) {
  const product = products.find(({ sku }) => sku === form.get('sku'));
  if (!product) throw new Refusal(`Give a sku from ${products[0].sku} to ${products.at(-1).sku}, as in: -d sku=T102`);
  return product;
}

const marking = (mark, outcome) => (content, form) => {
  const product = Object.assign(productIn(content, form), { [mark]: true });
  return `${product.name} ${outcome}.`;
};

/** Each changes the site's content, and says what it did. */
const ACTIONS = {
  price(content, form) {
    const product = productIn(content, form);
    if (!/^\d{1,6}(\.\d\d?)?$/.test(form.get('price'))) throw new Refusal('Give a price, as in: -d price=3.90');
    product.price = Number(form.get('price'));
    return `${product.name} now costs $${product.price.toFixed(2)}.`;
  },
  remove: marking('removed', 'has left the catalogue, and its page answers 404'),
  unlist: marking('unlisted', 'has left the catalogue, but its page is still there'),
  break: marking('broken', 'is still in the catalogue, but its page answers 500'),
  mend({ products }) {
    for (const product of products) product.broken = false;
    return 'No page answers 500 now.';
  },
  redesign(content) {
    content.redesigned = true;
    return 'The shop has a new design.';
  },
  publish({ posts }) {
    const post = posts.findLast(({ draft }) => draft);
    if (!post) throw new Refusal('The blog has no draft left.');
    post.draft = false;
    return `The blog has a new post: ${post.title}.`;
  },
  edit({ articles }, form) {
    const article = articles.find(({ title }) => title === form.get('title'));
    if (!article) throw new Refusal("Give an article's title, as in: -d title=Oolong");
    article.text += ' It keeps for a year in a closed tin.';
    return `The article ${article.title} has a new sentence.`;
  },
};

function act(action, content, { method, form }) {
  if (method !== 'POST') return plain(405, 'Send a POST, as curl does with -d or -X POST.');
  try {
    return plain(200, action(content, form));
  } catch (error) {
    if (error instanceof Refusal) return plain(400, error.message);
    throw error;
  }
}

function textOf(body) {
  try {
    return JSON.parse(body).text ?? body;
  } catch {
    return body;
  }
}

/** A POST is kept, and a GET shows the `text` of those that have come. */
function webhook({ webhooks }, { method, body }) {
  if (method !== 'POST') return plain(200, webhooks.join('\n\n') || 'No webhook has come yet.');
  if (webhooks.push(textOf(body)) > MOST_WEBHOOKS) webhooks.shift();
  return { status: 204 };
}

export const adminPages = (content) => [
  ...Object.entries(ACTIONS).map(([name, action]) => [`/admin/${name}`, (visit) => act(action, content, visit)]),
  ['/webhook', (visit) => webhook(content, visit)],
];
