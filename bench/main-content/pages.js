// Reads a labelled set: `truth.jsonl.gz` with `{id, url, charset, text}` on each line, and `html/ID.html.gz`.
import fs from 'node:fs';
import path from 'node:path';
import { crc32, gunzipSync } from 'node:zlib';
import { Content } from '#workers/page/content.js';

export function* pagesIn(folder) {
  const unpack = (file) => gunzipSync(fs.readFileSync(path.join(folder, file)));
  for (const line of unpack('truth.jsonl.gz').toString().trim().split('\n')) {
    const truth = JSON.parse(line);
    const headers = { 'content-type': `text/html; charset=${truth.charset}` };
    const { text } = new Content(unpack(`html/${truth.id}.html.gz`), headers, truth.url);
    const site = URL.parse(truth.url)?.hostname.replace(/^www\./, '') ?? truth.id;
    yield { truth, html: text, site, lot: crc32(site) };
  }
}
