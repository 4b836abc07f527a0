// Text files as editors and spreadsheets save them: UTF-8 or UTF-16, perhaps with a byte order mark, with any line ends.
// Bytes that are neither are refused, since a guess could silently change a field's name or a password.
import { createReadStream, readFileSync } from 'node:fs';
import { codeOf, messageOf, UsageError } from './errors.js';

const CAUSES: Readonly<Record<string, string>> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder, not a file',
  EACCES: 'this user may not read it',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'it is not valid UTF-8. Save it again with the encoding UTF-8',
};

function unreadable(path: string, error: unknown): UsageError {
  return new UsageError(`Can't read ${path}: ${CAUSES[codeOf(error) ?? ''] ?? messageOf(error)}.`);
}

function decoderFor([first, second]: Buffer, fatal: boolean): InstanceType<typeof TextDecoder> {
  if (first === 0xff && second === 0xfe) return new TextDecoder('utf-16le', { fatal });
  return new TextDecoder(first === 0xfe && second === 0xff ? 'utf-16be' : 'utf-8', { fatal });
}

const withLineFeeds = (text: string): string => text.replace(/\r\n?/g, '\n');

/** The file's text, with `\n` for each line end. With `fatal: false`, bad bytes become U+FFFD. */
export function readTextFile(path: string, { fatal = true } = {}): string {
  try {
    const bytes = readFileSync(path);
    return withLineFeeds(decoderFor(bytes, fatal).decode(bytes));
  } catch (error) {
    throw unreadable(path, error);
  }
}

/** Hears of each piece of a file before it is decoded. */
export type OnBytes = (bytes: Buffer) => void;

/** The text in pieces, with U+FFFD for bad bytes, for the caller to refuse. The file is read once, so it may be a pipe. */
export async function* streamTextFile(path: string, onBytes?: OnBytes): AsyncGenerator<string> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  let endedInReturn = false;
  try {
    for await (const bytes of createReadStream(path) as AsyncIterable<Buffer>) {
      onBytes?.(bytes);
      decoder ??= decoderFor(bytes, false);
      const text = decoder.decode(bytes, { stream: true });
      yield withLineFeeds(endedInReturn && text.startsWith('\n') ? text.slice(1) : text);
      endedInReturn = text.endsWith('\r');
    }
    if (decoder) yield decoder.decode();
  } catch (error) {
    throw unreadable(path, error);
  }
}
