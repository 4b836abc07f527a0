// Guesses the encoding of a text that declares none and is no clean UTF-8.
import { createRequire } from 'node:module';
import type * as Jschardet from 'jschardet';
import { encodingNamed } from './encodings.js';

/** What the web uses, by the detector's names. It also knows DOS, Mac and mainframe encodings, which no browser guesses. */
const CANDIDATES = [
  ...['utf-8', 'gb18030', 'big5', 'cp932', 'euc-jp', 'cp949', 'cp874', 'koi8-r', 'koi8-u', 'cp866'],
  ...[2, 5, 7].map((part) => `iso-8859-${part}`),
  ...[1250, 1251, 1252, 1253, 1254, 1255, 1256, 1257, 1258].map((page) => `windows-${page}`),
];

/** Where the Encoding standard has another label. GBK reads as GB18030 does, and is what browsers guess. */
const LABELS: Readonly<Record<string, string>> = {
  CP932: 'shift_jis',
  CP949: 'euc-kr',
  CP874: 'windows-874',
  GB18030: 'gbk',
};

/** The detector scores only this much, which a page's scripts alone could fill. So long runs of ASCII keep just their ends. */
const SCORED_BYTES = 16_384;
const LONG_ASCII_RUN = /([^\x80-\xff]{16})[^\x80-\xff]+([^\x80-\xff]{16})/g;

export function detectEncoding(bytes: Buffer): string {
  const { chardet } = createRequire(import.meta.url)('jschardet') as typeof Jschardet;
  const text = Buffer.from(bytes.toString('latin1').replace(LONG_ASCII_RUN, '$1 $2'), 'latin1');
  const { encoding } = chardet.detect(text, { includeEncodings: CANDIDATES, maxBytes: SCORED_BYTES });
  // There is no guess for binary data.
  return encodingNamed(LABELS[encoding ?? ''] ?? encoding ?? undefined) ?? 'windows-1252';
}
