// A download's file name: `STEM-TAG.EXTENSION`. The stem is for people, and the tag alone keeps names apart.
import { unescapeBytes } from '../net/userinfo.js';
import { extensionsOf } from './formats.js';

const LONGEST_STEM_BYTES = 100;
/** Extensions of the script that served a file, which say nothing of the file. */
const SCRIPT = /^(php\d?|aspx?|ashx|axd|jsp|cgi|cfm|do|action)$/;

/** RFC 6266: `filename*` beats `filename`. */
function offeredName(disposition = ''): string | undefined {
  const [, charset, extended] = /filename\*\s*=\s*"?([\w-]*)'[^']*'([^;"]+)/i.exec(disposition) ?? [];
  if (extended) return unescapeBytes(extended).toString(/^iso-8859-1$/i.test(charset!) ? 'latin1' : 'utf8');
  const [, quoted, bare] = /filename\s*=\s*(?:"([^"]+)"|([^;"]+))/i.exec(disposition) ?? [];
  const written = quoted ?? bare;
  return written && unescapeBytes(Buffer.from(written, 'latin1').toString()).toString();
}

/** Letters and digits of any script stay. So nothing is left that a shell, a terminal or any file system reads specially. */
function readable(text: string): string {
  const words = text.normalize('NFC').match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}_]*/gu) ?? [];
  const cut = Buffer.from(words.join('-')).toString('utf8', 0, LONGEST_STEM_BYTES);
  return cut.replace(/[-\ufffd]+$/, '');
}

export function fileNameFor(url: string, tag: string, type: string, disposition?: string): string {
  const { hostname, pathname } = new URL(url);
  const path = offeredName(disposition) ?? unescapeBytes(pathname).toString();
  const last = path.split(/[/\\]/).findLast(Boolean)?.trim() ?? '';
  const [suffix = '', written] = /\.((?:tar\.)?(?=\d*[a-z])[a-z\d]{1,8})$/i.exec(last) ?? [];
  const stem = readable(last.slice(0, last.length - suffix.length)) || readable(hostname) || 'file';
  const extension = extensionFor(written?.toLowerCase(), type);
  return `${stem}-${tag}${extension ? `.${extension}` : ''}`;
}

/** A picture is named by what it is, so that it opens. Other types are too coarse for that: a .docx is a zip too. */
function extensionFor(written: string | undefined, type: string): string | undefined {
  const usual = extensionsOf(type);
  if (written === undefined || SCRIPT.test(written)) return usual[0];
  return type.startsWith('image/') && usual.length > 0 && !usual.includes(written) ? usual[0] : written;
}
