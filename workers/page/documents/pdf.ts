import { fileURLToPath } from 'node:url';
import { getDocumentProxy, getMeta } from 'unpdf';
import { LIMITS } from '../../../src/model/limits.js';
import type { ConvertedDocument } from './converted.js';
import { htmlOfLines } from './pdf-layout.js';
import { type Line, linesOf } from './pdf-lines.js';

/** The build puts them there. Chinese, Japanese and Korean fonts need them to give any text. */
const CHARACTER_MAPS = fileURLToPath(import.meta.resolve('#workers/cmaps/maps').replace(/maps$/, ''));
/** What programs write where the author gave no title. */
const NO_TITLE = /^(?:untitled|microsoft \w+ - )|\.(?:docx?|dvi|indd|odt|pdf|qxd|rtf|tex)$/i;

const textIn = (value: unknown): string | null => (typeof value === 'string' && value.trim()) || null;

async function open(bytes: Buffer): ReturnType<typeof getDocumentProxy> {
  const options = { cMapUrl: CHARACTER_MAPS, cMapPacked: true, standardFontDataUrl: undefined };
  try {
    // A copy, as the library takes the buffer away. Without `stopAtErrors` it would leave out what it can't read.
    return await getDocumentProxy(new Uint8Array(bytes), { ...options, stopAtErrors: true, verbosity: 0 });
  } catch (error) {
    throw (error as Error).name === 'PasswordException' ? new Error('it is encrypted, and needs a password') : error;
  }
}

export async function convertPdf(bytes: Buffer, signal?: AbortSignal): Promise<ConvertedDocument> {
  const pdf = await open(bytes);
  try {
    const most = LIMITS.pdfPages.value;
    if (pdf.numPages > most) throw new Error(`it has ${pdf.numPages} pages, more than ${most} (limit pdfPages)`);
    const pages: Line[][] = [];
    for (let number = 1; number <= pdf.numPages; number++) {
      signal?.throwIfAborted();
      const page = await pdf.getPage(number);
      const { items, styles } = await page.getTextContent();
      pages.push(
        linesOf(
          items.filter((item) => 'str' in item),
          styles,
        ),
      );
      page.cleanup();
    }
    const info: Record<string, unknown> = (await getMeta(pdf, { parseDates: true })).info;
    const title = textIn(info.Title);
    const metadata = {
      title: title === null || NO_TITLE.test(title) ? null : title,
      author: textIn(info.Author),
      date: info.CreationDate instanceof Date ? info.CreationDate.toJSON() : null,
      description: textIn(info.Subject),
      language: textIn(info.Language),
    };
    return { metadata, html: htmlOfLines(pages) };
  } finally {
    await pdf.destroy();
  }
}
