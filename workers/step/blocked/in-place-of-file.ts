// A body that is skipped or streamed to disk is never looked at. These are the ones that have to be, as they may stand
// in for a file or for data.
import { digest } from '../../../src/model/identity.js';
import type { PageJob } from '../../../src/model/job.js';

const NO_BODY = digest('');
/** A saved file's `bodyHash` is its hash, size and name. It is empty if the filter refused the file. */
const SAVED_FILE = /^\w+\/(\d+)\/(.*)$/;
const FILE_EXTENSION = /\.(?:pdf|csv|json|xml|zip|gz|docx?|xlsx?|pptx?|epub|png|jpe?g|gif|webp|avif|svg|mp[34])$/i;

/** Whether an earlier round read or saved a body. */
export function hadBody({ known }: PageJob): boolean {
  return !!known?.bodyHash && !known.bodyHash.endsWith(NO_BODY) && SAVED_FILE.exec(known.bodyHash)?.[1] !== '0';
}

/** Whether HTML would come as a surprise. */
export function expectsNoHtml(job: PageJob): boolean {
  const earlierName = job.known && SAVED_FILE.exec(job.known.bodyHash)?.[2];
  if (earlierName !== undefined) return !/\.x?html?$/i.test(earlierName);
  return job.options.role === 'download' ? FILE_EXTENSION.test(job.url.split(/[?;]/, 1)[0]!) : hadBody(job);
}
