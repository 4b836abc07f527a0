// Keeps a page's validators to the variant that they came with. Many servers give all variants one date or tag.
import type { Validators } from '../../src/model/job.js';
import { digestOfHeaders, type Variant, varyNames } from '../../src/model/vary.js';
import type { HttpRequest } from './request.js';

/** The request, without the known validators if it may get another variant than theirs. */
export function forVariant(request: HttpRequest, known: Validators | undefined): HttpRequest {
  if (!known?.variant) return request;
  const { names, sent } = known.variant;
  if (sent === digestOfHeaders(names, request.headers)) return request;
  const headers = { ...request.headers };
  if (headers['if-none-match'] === known.etag) delete headers['if-none-match'];
  if (headers['if-modified-since'] === known.lastModified) delete headers['if-modified-since'];
  return { ...request, headers };
}

export function variantOf(
  request: HttpRequest,
  { status, headers }: { readonly status: number; readonly headers: Readonly<Record<string, string>> },
  known: Validators | undefined,
): Variant | undefined {
  const names = varyNames(headers.vary);
  // A 304 that is the first to name headers doesn't tell which of their values the stored page is for.
  if (status === 304) return known?.variant ?? (names && { names });
  // `*` means that more than the headers chose it.
  return names && (names[0] === '*' ? { names } : { names, sent: digestOfHeaders(names, request.headers) });
}
