import { hash } from 'node:crypto';
import type { LinkOptions } from './request.js';
import { withoutSessionId } from './session-id.js';

/** An id is 96 bits of SHA-256, in base64url. At a billion ids, the chance that any two collide is 6 in a trillion. */
export const ID_BYTES = 12;
export const ID_LENGTH = 16;

export function digest(content: string | Uint8Array): string {
  return hash('sha256', content, 'base64url').slice(0, ID_LENGTH);
}

/** 32 bits, for telling a few short texts apart where `digest` would cost too much. Stored values depend on it. */
export function quickHash(text: string, seed = 0): number {
  let value = seed;
  for (let i = 0; i < text.length; i++) value = (Math.imul(value, 31) + text.charCodeAt(i)) | 0;
  return value;
}

/** Two requests are duplicates when their ids match. The URL has no fragment. For `dedupe: false`, see `ownRequestId`. */
export function requestId(linked: string, { step, role, dedupeKey, method, body, session }: LinkOptions): string {
  const url = withoutSessionId(linked, session);
  // A file is the same file whichever step asks for it.
  const reader = role === 'download' ? '' : step;
  if (dedupeKey !== undefined) return digest(`${reader}\n\n${dedupeKey}`);
  if (method === undefined && body === undefined) return digest(`${reader}\n${url}`);
  return digest(`${reader}\n${url}\n${method ?? 'GET'}\n${body ?? ''}`);
}

/** The id under `dedupe: false`: of the `occurrence`th such request (from 0) that this parent makes. */
export function ownRequestId(sharedId: string, parentId: string, occurrence: number): string {
  return digest(`${sharedId}\n${parentId}\n${occurrence}`);
}

const TAG_LENGTH = 12;

/** The tag in a download's name: 62 bits of its identity's hash, in one letter case, as many disks know no other. */
export function tagOf(identity: string): string {
  const number = hash('sha256', identity, 'buffer').readBigUInt64BE();
  return number.toString(36).padStart(TAG_LENGTH, '0').slice(-TAG_LENGTH);
}
