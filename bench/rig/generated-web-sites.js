// The sites of the broad benchmark, as the server makes them and the benchmark expects them. Host N is hN.web.localhost.
//
// A site is made of sections. The first page of each links its other pages, two further sections, and a page that
// robots.txt forbids. So a page costs the same on a site of one section as on a site of many.
export const DOMAIN = 'web.localhost';
export const SECTION_PAGES = 3;
export const SLOW_MS = 500;
export const CRAWL_DELAY_MS = 1000;

const ROBOTS_BYTES = 2048;
const FOLDERS = ['admin', 'cart', 'search', 'account', 'feed', 'tag', 'print', 'api', 'cgi-bin', 'checkout', 'tmp'];
const WORDS = `<p>${'Some words to read. '.repeat(100)}</p>`;

/** The first hundred hosts are plain. Of the others, 2% are slow, 1% ask for a delay, 2% are dead and 0.1% hang. */
export function kindOf(host) {
  if (host < 100) return 'plain';
  if (host % 1000 === 999) return 'hanging';
  return { 10: 'slow', 61: 'slow', 20: 'delayed', 30: 'dead', 81: 'dead' }[host % 100] ?? 'plain';
}

export const answers = (host) => kindOf(host) !== 'dead' && kindOf(host) !== 'hanging';
export const hostNamed = (name) => parseInt(name.slice(1));
export const pathOf = (host, page) => (page === 0 ? '/' : `/pages/${host}-${page}`);
export const titleOf = (host, page) => `Page ${page} of site ${host}`;

/** Under any other host's rules, its pages would be forbidden and its private ones allowed. */
export function robotsOf(host) {
  let text = `User-agent: OtherBot\nDisallow: /\n\nUser-agent: *\n`;
  if (kindOf(host) === 'delayed') text += `Crawl-delay: ${CRAWL_DELAY_MS / 1000}\n`;
  text += `Disallow: /pages/\nAllow: /pages/${host}-\nDisallow: /private-${host}/\n`;
  for (let rule = 1; text.length < ROBOTS_BYTES; rule++) {
    const folder = FOLDERS[(host + rule) % FOLDERS.length];
    const word = (Math.imul(host + 1, rule * 0x9e3779b1) >>> 0).toString(36);
    text += rule % 4 === 0 ? `Disallow: /*?${folder}_${word}=\n` : `Disallow: /${folder}/${word}/\n`;
  }
  return text;
}

export function pageOf(host, page, sections) {
  const section = Math.floor(page / SECTION_PAGES);
  const first = section * SECTION_PAGES;
  const below = page === first ? [2 * section + 1, 2 * section + 2].filter((each) => each < sections) : [];
  const siblings = Array.from({ length: SECTION_PAGES }, (_, i) => first + i);
  const paths = [0, ...siblings, ...below.map((each) => each * SECTION_PAGES)].map((each) => pathOf(host, each));
  const links = [...paths, `/private-${host}/${section}`].map((path) => `<a href="${path}">To ${path}</a>`);
  return `<!doctype html><title>${titleOf(host, page)}</title><h1>${titleOf(host, page)}</h1>${WORDS}${links.join('')}`;
}
