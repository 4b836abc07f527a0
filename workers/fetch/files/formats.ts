// The formats that downloads come in: their extensions, and when a file's first bytes overrule its label.
import { matchesGlob } from '../../../src/model/glob.js';
import { sniffType } from '../../page/media-type.js';

export const SNIFF_BYTES = 1024;

interface Format {
  readonly type: string;
  /** The first is the usual one. */
  readonly extensions: readonly string[];
  /** Of the first bytes, as Latin-1, for a format that the MIME Sniffing standard leaves out. */
  readonly signature?: RegExp;
}

const format = (type: string, extensions: string, signature?: RegExp): Format => ({
  type,
  extensions: extensions.split(' '),
  signature,
});

// prettier-ignore
const FORMATS: readonly Format[] = [
  format('image/png', 'png apng'),
  format('image/jpeg', 'jpg jpeg jpe jfif'),
  format('image/gif', 'gif'),
  format('image/webp', 'webp'),
  format('image/avif', 'avif'),
  format('image/heic', 'heic heif', /^....ftyp(hei[cx]|mif1)/s),
  format('image/jxl', 'jxl', /^(\xff\n|\0\0\0\fJXL )/),
  format('image/bmp', 'bmp'),
  format('image/tiff', 'tif tiff', /^(II\*\0|MM\0\*)/),
  format('image/x-icon', 'ico cur'),
  format('text/html', 'html htm'),
  format('image/svg+xml', 'svg svgz', /^(\xef\xbb\xbf)?\s*(?:(?:<!--(?:(?!-->)[^])*-->|<(?:\?|!(?!--))[^>]*>)[\]>\s]*)*<svg[\s>]/),
  format('application/pdf', 'pdf'),
  format('application/zip', 'zip'),
  format('application/gzip', 'gz tgz'),
  format('application/x-gzip', 'gz tgz'),
  format('audio/mpeg', 'mp3'),
  format('audio/wav', 'wav'),
  format('audio/wave', 'wav'),
  format('audio/flac', 'flac', /^fLaC/),
  format('application/ogg', 'ogg'),
  format('video/mp4', 'mp4'),
  format('video/webm', 'webm'),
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

/** Labels that servers put on anything. */
const VAGUE = /^((text|application)\/xml|text\/plain|\w+\/(x-)?(octet-stream|unknown|binary|download|force-download))$/;

/** Whether the header is likely enough to be right that a filter need not see the bytes. HTML is the default of many scripts. */
export const isTelling = (declared: string | undefined): declared is string =>
  declared !== undefined && declared !== 'text/html' && !VAGUE.test(declared);

/** As in a browser, one picture format under the label of another is named by its bytes. */
export function mediaTypeOf(declared: string | undefined, start: Buffer): string {
  const text = start.toString('latin1', 0, SNIFF_BYTES);
  const sniffed = FORMATS.find(({ signature }) => signature?.test(text))?.type ?? sniffType(start, false);
  if (declared === undefined) return sniffed;
  if (VAGUE.test(sniffed)) return declared;
  if (declared === 'text/html') return sniffed === 'image/svg+xml' ? declared : sniffed;
  // Text may well begin with a tag, or with the two letters that mark a bitmap.
  if (/^text\/|xml$/.test(declared) && (sniffed === 'text/html' || sniffed === 'image/bmp')) return declared;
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
