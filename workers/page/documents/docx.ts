import JSZip from 'jszip';
import mammoth from 'mammoth';
import type { ConvertedDocument } from './converted.js';
import { parseXml } from '../tree/parse-xml.js';

/** Word wraps a file that has a password in its older format. */
const OLDER_FORMAT = 'd0cf11e0';
const STYLES = ["p[style-name='Title'] => h1:fresh", "p[style-name='Quote'] => blockquote > p:fresh"];

export async function convertDocx(buffer: Buffer): Promise<ConvertedDocument> {
  if (buffer.toString('hex', 0, 4) === OLDER_FORMAT) throw new Error('it is encrypted, or in the older DOC format');
  const zip = await JSZip.loadAsync(buffer).catch(() =>
    Promise.reject(new Error('it is cut short, or no DOCX at all')),
  );
  const properties = parseXml((await zip.file('docProps/core.xml')?.async('string')) ?? '');
  const property = (name: string): string | null => {
    const node = properties.nodes.find((each) => each.name.endsWith(`:${name}`));
    return (node && properties.textOf(node).trim()) || null;
  };
  // Its pictures have no address.
  const convertImage = mammoth.images.imgElement(() => Promise.resolve({ src: '' }));
  const { value: html } = await mammoth.convertToHtml({ buffer }, { styleMap: STYLES, convertImage });
  const [title, author, date] = [property('title'), property('creator'), property('created')];
  const description = property('description') ?? property('subject');
  return { html, metadata: { title, author, date, description, language: property('language') } };
}
