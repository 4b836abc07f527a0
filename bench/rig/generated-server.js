// Generated sites, in a process of their own. It takes a listening socket's descriptor, and ends when its stdin does.
//   /fan/N    links to `fan` new pages     /leaf/…  a page with no links     /tree/N  two new links, and twenty known
//   /fans/N   links to the first N fans
//   /tally    what was asked since the last /reset; neither counts as a request
import http from 'node:http';

const { fan = 0, latencyMs = 0, leafLatencyMs = latencyMs, timeRests = false } = JSON.parse(process.argv[2]);
const KNOWN = Array.from({ length: 20 }, (_, n) => `<a href="/tree/${n + 1}">Section ${n + 1}</a>`).join('');
const WORDS = `<p>${'Some words to read. '.repeat(100)}</p>`;

const PAGES = {
  leaf: () => '',
  tree: (n) => `${KNOWN}${WORDS}<a href="/tree/${2 * n}">Left</a><a href="/tree/${2 * n + 1}">Right</a>`,
  fans: (n) => Array.from({ length: n }, (_, i) => `<a href="/fan/${i}">Fan ${i}</a>`).join(''),
  fan: (n) => Array.from({ length: fan }, (_, i) => `<a href="/leaf/${n * fan + i}">Item ${n * fan + i}</a>`).join(''),
};

/** When each host's last answer was sent; Infinity while one is owed, so that an overlap counts as no rest. */
const answeredAt = new Map();
let shortestRestMs = Infinity;
let [pages, since] = [0, performance.now()];

function answer(request, response) {
  const [, kind, n] = request.url.split('/');
  if (kind === 'reset') [pages, since] = [0, performance.now()];
  if (kind === 'reset' || kind === 'tally') {
    const seconds = (performance.now() - since) / 1000;
    return response.end(JSON.stringify({ pages, seconds, hosts: answeredAt.size, shortestRestMs }));
  }
  const { host } = request.headers;
  if (timeRests) {
    const restMs = performance.now() - (answeredAt.get(host) ?? -Infinity);
    shortestRestMs = Math.min(shortestRestMs, Math.max(0, restMs));
    answeredAt.set(host, Infinity);
  }
  const exists = Object.hasOwn(PAGES, kind);
  if (exists) pages++;
  function send() {
    const body = exists
      ? `<!doctype html><title>${kind} ${n}</title><h1>${host} ${kind} ${n}</h1>${PAGES[kind](Number(n))}`
      : '';
    if (timeRests) answeredAt.set(host, performance.now());
    response
      .writeHead(exists ? 200 : 404, { 'content-type': 'text/html', 'content-length': body.length })
      .end(body, 'latin1');
  }
  const waitMs = kind === 'leaf' ? leafLatencyMs : latencyMs;
  return waitMs > 0 ? setTimeout(send, waitMs) : send();
}

// Idle connections stay open, as on real sites, so that closing them is up to the crawler.
const server = http.createServer({ keepAliveTimeout: 75_000 }, answer);
server.listen({ fd: Number(process.argv[3]), backlog: 4096 }, () => console.log(server.address().port));
process.stdin.on('end', () => process.exit()).resume();
