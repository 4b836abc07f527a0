// The lenient HTTP parser, on nginx's responses and on those of sloppy servers.
import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';
import { buffer, text } from 'node:stream/consumers';
import { HTTPParser } from 'http-parser-js';
import { Client } from 'undici';
import { LIMITS } from '#src/model/limits.js';
import { LenientParser } from '#workers/fetch/http/lenient-parser.js';
import { get } from '../../test/support/fetching.js';
import { READABLE } from '../../test/support/sloppy-responses.js';
import { serveFolder } from '../rig/nginx.js';
import { site } from '../rig/supplies.js';

const maxHeaderSize = LIMITS.headerSize.value;
Object.assign(HTTPParser, { encoding: 'latin1', maxHeaderSize });

async function responseTo(origin, path) {
  const { hostname, port, host } = new URL(origin);
  const socket = net.connect(port, hostname);
  socket.write(`GET ${encodeURI(path)} HTTP/1.1\r\nHost: ${host}\r\nConnection: close\r\n\r\n`);
  return buffer(socket);
}

function readByCrawld(bytes) {
  const pieces = [];
  let head;
  const parser = new LenientParser({ head: (given) => (head = given), data: (piece) => pieces.push(piece), end() {} });
  parser.expect('GET');
  parser.write(bytes);
  return { ...head, pieces };
}

function readByLibrary(bytes) {
  const parser = new HTTPParser(HTTPParser.RESPONSE);
  let response, whole;
  parser[HTTPParser.kOnHeadersComplete] = ({ statusCode, headers: fields }) => {
    if (whole) return;
    response = { status: statusCode, headers: {}, pieces: [] };
    for (let at = 0; at < fields.length; at += 2) response.headers[fields[at].toLowerCase()] = fields[at + 1];
  };
  parser[HTTPParser.kOnBody] = (chunk, at, length) => response.pieces.push(chunk.subarray(at, at + length));
  parser[HTTPParser.kOnMessageComplete] = () => void (whole ??= response.status >= 200 ? response : undefined);
  parser.execute(bytes);
  parser.finish();
  return whole;
}

const SIDES = [
  {
    name: 'crawld',
    prepare: ({ response }) => Buffer.from(response),
    run: readByCrawld,
    view: ({ status, headers, pieces }) => [status, headers, Buffer.concat(pieces)],
  },
  {
    name: 'http-parser-js',
    prepare: ({ response }) => Buffer.from(response),
    run: readByLibrary,
    view: ({ status, headers, pieces }) => [status, headers, Buffer.concat(pieces)],
  },
];

/** Lets a client ask a server that answers with these bytes and closes. */
const served = (ask) => async (bytes) => {
  const server = net.createServer((socket) => socket.on('error', () => {}).once('data', () => socket.end(bytes)));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  try {
    return await ask(`http://127.0.0.1:${server.address().port}`);
  } finally {
    server.close();
  }
};

const READERS = {
  crawld: served(async (origin) => {
    const { status, headers, body } = await get(`${origin}/`);
    return [status, headers['x-seen'], body.toString()];
  }),
  'http-parser-js'(bytes) {
    const { status, headers, pieces } = readByLibrary(bytes);
    return [status, headers['x-seen'], Buffer.concat(pieces).toString()];
  },
  undici: served(async (origin) => {
    const client = new Client(origin, { maxHeaderSize });
    try {
      const { statusCode, headers, body } = await client.request({ method: 'GET', path: '/' });
      return [statusCode, headers['x-seen'], await body.text()];
    } finally {
      await client.destroy();
    }
  }),
  'node:http with insecureHTTPParser': served(async (origin) => {
    const request = http.get(origin, { agent: false, insecureHTTPParser: true, maxHeaderSize }).on('error', () => {});
    const [response] = await once(request, 'response');
    return [response.statusCode, response.headers['x-seen'], await text(response)];
  }),
};

const CASES = Object.fromEntries(
  Object.entries(READABLE).map(([name, bytes]) => [name, [Buffer.from(bytes, 'latin1'), [200, 'yes', 'hello']]]),
);

export async function comparisonsOn(pages, { folder }) {
  const { origin } = await serveFolder(folder, site('jdk').root);
  const inputs = [];
  for (const page of pages) {
    if (page.site === 'jdk') inputs.push({ ...page, response: await responseTo(origin, page.path) });
  }
  return [{ part: 'An HTTP/1 response', inputs, sides: SIDES, cases: CASES, readers: READERS }];
}
