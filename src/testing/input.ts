// Checks what a test gave to `runStep`, which may be plain JavaScript, and makes a response of it.
import fs from 'node:fs';
import type { Answer } from '../../workers/page/responses.js';
import type { Received } from '../../workers/step/transport.js';
import { parseStartUrl } from '../bundle/start-url.js';
import { systemReason, UsageError } from '../model/errors.js';
import type { JsonObject } from '../model/json.js';
import type { WrittenSettings } from '../model/settings.js';
import { jsonObjectText, jsonText } from '../spider/json-text.js';
import { explain, Mistake } from '../spider/mistake.js';
import { fieldsOf, flag, listOf, recordOf, refuse, scalar, text, wholeNumber, type Fields } from '../spider/shapes.js';
import { typeOfBody, typeOfFile } from '../trial/saved-type.js';

const status = wholeNumber(200, 999);
const jsonCopy = (given: unknown): unknown => JSON.parse(jsonObjectText(given));
const responseFields = fieldsOf('key', { url: text, json: jsonText, method: text, status });

function answer(given: unknown): Answer {
  const { url, json, method = 'GET', status = 200 } = responseFields(given);
  if (url === undefined || json === undefined) throw new Mistake('give its url and its json');
  return { url, method, status, text: json, isDeclared: true };
}

function readFile(given: unknown): { bytes: Buffer; type?: string } {
  const file = given instanceof URL ? given.href : text(given);
  try {
    return { bytes: fs.readFileSync(file.startsWith('file:') ? new URL(file) : file), type: typeOfFile(file) };
  } catch (error) {
    throw new Mistake(`can't read ${file}: ${systemReason(error)}`);
  }
}

const OPTIONS = {
  url: (given: unknown) => parseStartUrl(given instanceof URL ? given.href : text(given)),
  body: (given: unknown) =>
    typeof given === 'string' || given instanceof Uint8Array ? given : refuse(given, 'text or bytes'),
  file: readFile,
  status,
  headers: recordOf(scalar),
  data: (given: unknown) => jsonCopy(given) as JsonObject,
  depth: wholeNumber(0, 1_000_000),
  params: recordOf(scalar),
  settings: (given: unknown) => jsonCopy(given) as WrittenSettings,
  rendered: flag,
  responses: listOf(answer),
  middleware: flag,
};

type Options = Fields<typeof OPTIONS>;

export type CheckedInput = Options & { readonly url: string; readonly response: Received };

function responseOf({ body, file, status = 200, headers: written = {}, responses }: Options): Received {
  if ((body === undefined) === (file === undefined)) throw new Mistake('give the page as either body or file');
  const bytes = file?.bytes ?? Buffer.from(body!);
  const headers = Object.fromEntries(Object.entries(written).map(([name, value]) => [name.toLowerCase(), value]));
  const type = headers['content-type'] ?? file?.type ?? typeOfBody(bytes);
  // Text is decoded already, so it must not be read in the charset that its header or its `meta` names.
  headers['content-type'] = typeof body === 'string' ? `${type.split(';')[0]}; charset=utf-8` : type;
  return { status, headers, body: bytes, responses: responses && { answers: responses, leftOut: 0 } };
}

export function checkInput(given: unknown): CheckedInput {
  try {
    const options = fieldsOf('option', OPTIONS)(given);
    if (options.url === undefined) throw new Mistake("give the page's url, which its links are resolved against");
    return { ...options, url: options.url, response: responseOf(options) };
  } catch (error) {
    throw error instanceof Mistake ? new UsageError(`runStep: ${explain(error)}`) : error;
  }
}
