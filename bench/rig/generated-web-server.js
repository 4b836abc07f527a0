// Serves the sites of ./generated-web-sites.js over TLS, every second one by HTTP/2, and notes each breach of politeness.
// It prints its port, answers each line on stdin with its tally, and ends when stdin does.
import { once } from 'node:events';
import fs from 'node:fs';
import http2 from 'node:http2';
import net from 'node:net';
import readline from 'node:readline';
import { CRAWL_DELAY_MS, hostNamed, kindOf, pageOf, robotsOf, SLOW_MS } from './generated-web-sites.js';

const LEAST_REST_MS = 100;
const { sections, rests, keyFile, certificateFile } = JSON.parse(process.argv[2]);

const tally = { pages: 0, robots: 0, connections: 0, breaches: 0, firstBreach: undefined };
const visits = new Map();

function breachOf(host, path, { hasRules, open, answeredAt }) {
  if (path !== '/robots.txt' && !hasRules) return 'was asked for before robots.txt';
  if (path.startsWith('/private')) return 'is forbidden by robots.txt';
  if (open > 0) return 'came while another request was open';
  const restMs = kindOf(host) === 'delayed' ? CRAWL_DELAY_MS : rests ? LEAST_REST_MS : 0;
  return performance.now() - answeredAt < restMs ? `came within ${restMs} ms of the last answer` : undefined;
}

function answer({ url: path, headers }, response) {
  const host = hostNamed(headers[':authority'] ?? headers.host);
  if (kindOf(host) === 'hanging') return;
  if (!visits.has(host)) visits.set(host, { hasRules: false, open: 0, answeredAt: -Infinity });
  const visit = visits.get(host);
  const breach = breachOf(host, path, visit);
  if (breach && tally.breaches++ === 0) tally.firstBreach = `${path} of host ${host} ${breach}`;
  visit.open++;
  function send() {
    Object.assign(visit, { hasRules: true, open: visit.open - 1, answeredAt: performance.now() });
    const isRobots = path === '/robots.txt';
    tally[isRobots ? 'robots' : 'pages']++;
    const body = isRobots ? robotsOf(host) : pageOf(host, Number(path.split('-')[1] ?? 0), sections);
    const head = { 'content-type': isRobots ? 'text/plain' : 'text/html', 'content-length': body.length };
    if (path === '/') head['set-cookie'] = `visitor=${host}; Path=/; Secure`;
    response.writeHead(200, head).end(body, 'latin1');
  }
  return kindOf(host) === 'slow' ? setTimeout(send, SLOW_MS) : send();
}

const server = http2.createSecureServer(
  {
    key: fs.readFileSync(keyFile),
    cert: fs.readFileSync(certificateFile),
    allowHTTP1: true,
    // As on most of the web. A machine's OpenSSL may prefer a curve that costs several times as much.
    ecdhCurve: 'X25519',
    ALPNCallback: ({ servername }) => (hostNamed(servername) % 2 === 0 ? 'h2' : 'http/1.1'),
    // A dead host drops the connection during the handshake.
    SNICallback: (name, proceed) => proceed(kindOf(hostNamed(name)) === 'dead' ? new Error('dead') : null),
  },
  answer,
);
// Idle connections stay open, as on real sites, so that closing them is up to the crawler.
server.keepAliveTimeout = 75_000;
server.on('secureConnection', () => tally.connections++);
await once(server.listen({ host: '127.0.0.1', port: 0, backlog: 4096 }), 'listening');
const { port } = server.address();
// A name under localhost also has this address, where the machine has IPv6.
net
  .createServer((socket) => server.emit('connection', socket))
  .on('error', () => {})
  .listen({ host: '::1', port });

console.log(port);
readline
  .createInterface(process.stdin)
  .on('line', () => console.log(JSON.stringify(tally)))
  .on('close', () => process.exit());
