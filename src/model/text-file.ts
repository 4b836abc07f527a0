// Text files as editors and spreadsheets save them: UTF-8 or UTF-16, perhaps with a byte order mark, with any line ends.
import { createReadStream, readFileSync } from 'node:fs';
import { codeOf, messageOf, UsageError } from './errors.js';

const CAUSES: Readonly<Record<string, string>> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder, not a file',
  EACCES: 'this user may not read it',
};

function unreadable(path: string, error: unknown): UsageError {
  return new UsageError(`Can't read ${path}: ${CAUSES[codeOf(error) ?? ''] ?? messageOf(error)}.`);
}

function encodingOf([first, second]: Buffer): string {
  if (first === 0xff && second === 0xfe) return 'utf-16le';
  return first === 0xfe && second === 0xff ? 'utf-16be' : 'utf-8';
}

const withLineFeeds = (text: string): string => text.replace(/\r\n?/g, '\n');

/** The file's text, with `\n` for each line end. */
export function readTextFile(path: string): string {
  try {
    const bytes = readFileSync(path);
    return withLineFeeds(new TextDecoder(encodingOf(bytes)).decode(bytes));
  } catch (error) {
    throw unreadable(path, error);
  }
}

/** The same text in pieces. The file is read once, so it may be a pipe. */
export async function* streamTextFile(path: string): AsyncGenerator<string> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  let endedInReturn = false;
  try {
    for await (const bytes of createReadStream(path) as AsyncIterable<Buffer>) {
      decoder ??= new TextDecoder(encodingOf(bytes));
      const text = decoder.decode(bytes, { stream: true });
      yield withLineFeeds(endedInReturn && text.startsWith('\n') ? text.slice(1) : text);
      endedInReturn = text.endsWith('\r');
    }
  } catch (error) {
    throw unreadable(path, error);
  }
  if (decoder) yield decoder.decode();
}
