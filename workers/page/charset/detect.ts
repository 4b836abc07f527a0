// Guesses the encoding of a text that declares none and is no clean UTF-8.
// chardet needs a few paragraphs, so each encoding is also tried on the words themselves, which works on a title alone.
import { createRequire } from 'node:module';
import type * as Chardet from 'chardet';
import { decodeLegacy, encodingNamed } from './encodings.js';
import { LANGUAGES } from './languages.js';
import { surprise } from './surprise.js';

const SAMPLE_BYTES = 1500;
/** What the page's domain or `lang` is worth, and chardet's vote at full confidence. */
const HINT_BITS = 8;
const VOTE_BITS = 12;

const WORDS = /[a-zA-Z]{0,8}[\x80-\xff][\x40-\x7e\x80-\xff]{0,2000}/g;
const UTF8_SEQUENCE = /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}/g;

/** The words that are not ASCII, each once, so that a repeated ornament doesn't outvote the text. */
function sampleOf(latin1: string): string {
  const words = new Set<string>();
  let size = 0;
  for (const [word] of latin1.matchAll(WORDS)) {
    if (!words.has(word)) size += word.length;
    words.add(word);
    if (size > SAMPLE_BYTES) break;
  }
  return [...words].join(' ');
}

/** UTF-8 with a character cut in half, or a stray byte pasted in. */
function isMostlyUtf8(sample: string): boolean {
  const stray = sample.replace(UTF8_SEQUENCE, '').match(/[\x80-\xff]+/g) ?? [];
  const whole = sample.match(UTF8_SEQUENCE)?.length ?? 0;
  return whole >= 4 * stray.length && whole >= 2 * stray.join('').length;
}

function chardetVote(latin1: string): { encoding: string | undefined; bits: number } {
  const chardet = createRequire(import.meta.url)('chardet') as typeof Chardet;
  const prose = latin1
    .slice(0, 65_536)
    .replace(/<[^<>]*>/g, ' ')
    .replace(/[\t\n\r ]+/g, ' ');
  const [best] = chardet.analyse(Buffer.from(prose.slice(0, 8192), 'latin1'));
  return {
    encoding: encodingNamed(best?.name.replace('GB18030', 'gbk')),
    bits: ((best?.confidence ?? 0) / 100) * VOTE_BITS,
  };
}

export function detectEncoding(bytes: Buffer, url: string): string {
  const latin1 = bytes.toString('latin1');
  const sample = sampleOf(latin1);
  if (isMostlyUtf8(sample)) return 'utf-8';

  const lang = /<html[^>]*\slang=["']?([\w-]+)/i.exec(latin1.slice(0, 1024))?.[1]!.toLowerCase();
  const hints = [URL.parse(url)?.hostname.split('.').at(-1), lang, lang?.replace(/(?<!^zh)-.*/, '')];
  const sampleBytes = Buffer.from(sample, 'latin1');
  const scores = new Map<string, number>();
  let best = Infinity;
  for (const language of LANGUAGES) {
    // Templates say `en` on pages in any language.
    const hinted = language.tags.some((tag) => tag !== 'en' && hints.includes(tag));
    for (const [encoding, rarity] of Object.entries(language.encodings)) {
      const prior = rarity + (hinted ? 0 : HINT_BITS);
      const bits = prior + surprise(decodeLegacy(sampleBytes, encoding), language, best + VOTE_BITS);
      scores.set(encoding, Math.min(bits, scores.get(encoding) ?? Infinity));
      best = Math.min(best, bits);
    }
  }

  const close = [...scores].filter(([, bits]) => bits < best + VOTE_BITS);
  const vote = close.length > 1 ? chardetVote(latin1) : undefined;
  const total = ([encoding, bits]: [string, number]): number => bits - (encoding === vote?.encoding ? vote.bits : 0);
  return close.sort((a, b) => total(a) - total(b))[0]![0];
}
