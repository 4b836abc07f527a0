// PDF and DOCX files, as HTML, so that they get the same Markdown as a web page.
import { messageOf } from '../../src/model/errors.js';
import type { ConvertedDocument } from './documents/converted.js';

const PDF = 'application/pdf';
const DOCX = 'application/vnd.openxmlformats-officedocument.wordprocessingml.document';
export const DOCUMENT_TYPES: readonly string[] = [PDF, DOCX];

const VAGUE_TYPE = /^application\/(?:x-pdf|(?:x-)?zip|msword)|[/-](?:octet-stream|download|binary|unknown)$/;

/** Many servers label these files with a type that says nothing. Then the name tells. */
export function documentTypeOf(type: string, url: string, disposition = ''): string | undefined {
  if (DOCUMENT_TYPES.includes(type)) return type;
  if (!VAGUE_TYPE.test(type)) return undefined;
  const ending = /\.(pdf|docx)(?:$|[?&;"])/i.exec(`${disposition};${url}`)?.[1]?.toLowerCase();
  return ending === 'docx' ? DOCX : ending === 'pdf' || type.endsWith('pdf') ? PDF : undefined;
}

export const unreadable = (type: string, cause: unknown): Error =>
  new Error(`the ${type === PDF ? 'PDF' : 'DOCX'} file can't be read: ${messageOf(cause)}`);

/** The error is for the step that asks for the text. One that doesn't ask must not fail. */
export async function convertDocument(
  type: string,
  bytes: Buffer,
  signal?: AbortSignal,
): Promise<ConvertedDocument | Error> {
  try {
    if (type === PDF) return await (await import('./documents/pdf.js')).convertPdf(bytes, signal);
    return await (await import('./documents/docx.js')).convertDocx(bytes);
  } catch (error) {
    return unreadable(type, error);
  }
}
