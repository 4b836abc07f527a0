// The media type of a body that came with none.
import { computedMIMEType } from 'whatwg-mimetype';
import { sniffType } from '#workers/page/media-type.js';

const READERS = {
  crawld: (bytes) => sniffType(bytes, false),
  'whatwg-mimetype': (bytes) => computedMIMEType(bytes).essence,
};

const start = (text, type) => [Buffer.from(text, 'latin1'), type];

// A page that is taken for plain text gives no links.
const CASES = {
  'a doctype': start('\n<!doctype html><title>Tea</title>', 'text/html'),
  'a line break in the doctype': start('<!DOCTYPE html\n PUBLIC "-//W3C//DTD HTML 4.01//EN">', 'text/html'),
  'a line break in the first tag': start('<html\n lang="en">', 'text/html'),
  'a byte order mark before the doctype': start('\xef\xbb\xbf<!doctype html>', 'text/html'),
  'a conditional comment first': start('<!--[if IE]><html class="ie"><![endif]-->', 'text/html'),
  'a meta element first': start('<meta http-equiv="refresh" content="0; url=/next">', 'text/html'),
  PNG: start('\x89PNG\r\n\x1a\n\0\0\0\rIHDR', 'image/png'),
  AVIF: start('\0\0\0\x14ftypavif\0\0\0\0mif1', 'image/avif'),
  PDF: start('%PDF-1.7\n', 'application/pdf'),
  'plain text': start('Green tea\n', 'text/plain'),
};

const SIDES = Object.entries(READERS).map(([name, read]) => ({ name, run: ({ bytes }) => read(bytes) }));

export const comparisonsOn = (pages) => [
  { part: 'Sniffing a media type', inputs: pages, sides: SIDES, cases: CASES, readers: READERS },
];
