// What kind of file a download is: from its header, or from its first bytes where the header is of no use.
import { matchesGlob } from '../../../src/model/glob.js';

export const SNIFF_BYTES = 1024;
const UNKNOWN = 'application/octet-stream';

interface Format {
  readonly type: string;
  /** The first is the usual one. */
  readonly extensions: readonly string[];
  /** Of the first bytes, as Latin-1. */
  readonly signature?: RegExp;
}

const format = (type: string, extensions: string, signature?: RegExp): Format => ({
  type,
  extensions: extensions.split(' '),
  signature,
});

/* eslint-disable no-control-regex */
// prettier-ignore
const FORMATS: readonly Format[] = [
  format('image/png', 'png apng', /^\x89PNG\r\n\x1a\n/),
  format('image/jpeg', 'jpg jpeg jpe jfif', /^\xff\xd8\xff/),
  format('image/gif', 'gif', /^GIF8[79]a/),
  format('image/webp', 'webp', /^RIFF....WEBP/s),
  format('image/avif', 'avif', /^....ftypavi[fs]/s),
  format('image/heic', 'heic heif', /^....ftyp(hei[cx]|mif1)/s),
  format('image/jxl', 'jxl', /^(\xff\x0a|\0\0\0\x0cJXL )/),
  format('image/bmp', 'bmp', /^BM....\0\0\0\0/s),
  format('image/tiff', 'tif tiff', /^(II\*\0|MM\0\*)/),
  format('image/x-icon', 'ico cur', /^\0\0[\x01\x02]\0[^\0]\0/),
  format('text/html', 'html htm', /^(\xef\xbb\xbf)?\s*<(!doctype html|html|head|body|title|script)[\s>]/i),
  format('image/svg+xml', 'svg svgz', /^(\xef\xbb\xbf)?\s*(<[?!][^>]*>[\]>\s]*)*<svg[\s>]/),
  format('application/pdf', 'pdf', /^%PDF-/),
  format('application/zip', 'zip', /^PK\x03\x04/),
  format('application/gzip', 'gz tgz', /^\x1f\x8b\x08/),
  format('audio/mpeg', 'mp3', /^ID3[\x02-\x04]/),
  format('audio/wav', 'wav', /^RIFF....WAVE/s),
  format('audio/flac', 'flac', /^fLaC/),
  format('application/ogg', 'ogg', /^OggS\0/),
  format('video/mp4', 'mp4', /^....ftyp/s),
  format('video/webm', 'webm', /^\x1aE\xdf\xa3/),
  format('font/woff', 'woff', /^wOFF/),
  format('font/woff2', 'woff2', /^wOF2/),
  format('text/plain', 'txt'),
  format('text/csv', 'csv'),
  format('text/css', 'css'),
  format('text/javascript', 'js'),
  format('text/xml', 'xml'),
  format('application/xml', 'xml'),
  format('application/json', 'json'),
  format('application/epub+zip', 'epub'),
  format('application/msword', 'doc'),
  format('application/vnd.ms-excel', 'xls'),
  format('application/vnd.openxmlformats-officedocument.wordprocessingml.document', 'docx'),
  format('application/vnd.openxmlformats-officedocument.spreadsheetml.sheet', 'xlsx'),
  format('application/vnd.openxmlformats-officedocument.presentationml.presentation', 'pptx'),
];
/* eslint-enable no-control-regex */

/** Labels that servers put on anything. */
const VAGUE =
  /^(\*\/\*|(text|application)\/xml|text\/plain|\w+\/(x-)?(octet-stream|unknown|binary|download|force-download))$/;

export function declaredType(header: string | undefined): string | undefined {
  return header
    ?.toLowerCase()
    .match(/(?<=^|,)\s*[\w*.+-]+\/[\w*.+-]+/g)
    ?.at(-1)
    ?.trim();
}

/** Whether the header is likely enough to be right that a filter need not see the bytes. HTML is the default of many scripts. */
export const isTelling = (declared: string | undefined): declared is string =>
  declared !== undefined && declared !== 'text/html' && !VAGUE.test(declared);

/** As in a browser, one picture format under the label of another is named by its bytes. */
export function mediaTypeOf(declared: string | undefined, start: Buffer): string {
  const text = start.toString('latin1', 0, SNIFF_BYTES);
  const sniffed = FORMATS.find(({ signature }) => signature?.test(text))?.type;
  if (sniffed === undefined || declared === undefined) return sniffed ?? declared ?? UNKNOWN;
  if (declared === 'text/html') return sniffed === 'image/svg+xml' ? declared : sniffed;
  if (sniffed === 'text/html' && /^text\/|xml$/.test(declared)) return declared;
  return !isTelling(declared) || declared.startsWith('image/') ? sniffed : declared;
}

export function extensionsOf(type: string): readonly string[] {
  return FORMATS.find((known) => known.type === type)?.extensions ?? [];
}

/** A pattern is a media type, perhaps with `*`, or an extension such as `png`. No pattern lets all pass. */
export function fitsTypes(type: string, patterns: readonly string[] = []): boolean {
  const fits = (pattern: string): boolean =>
    matchesGlob(pattern, type) || extensionsOf(type).includes(pattern.replace(/^(\.|image\/)/, ''));
  return patterns.length === 0 || patterns.some((pattern) => fits(pattern.toLowerCase()));
}
