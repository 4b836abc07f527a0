import { createRequire } from 'node:module';
import type * as Chardet from 'chardet';
import { encodingNamed } from './encodings.js';

export function detectEncoding(bytes: Buffer): string {
  const chardet = createRequire(import.meta.url)('chardet') as typeof Chardet;
  return encodingNamed(chardet.detect(bytes.subarray(0, 65_536)) ?? undefined) ?? 'windows-1252';
}
