import { builtinBundle, bundleText } from '../bundle/bundle.js';
import type { Bundle } from '../model/outline.js';
import type { Caller } from '../protocol/roles.js';
import type { Request } from '../protocol/routes.js';
import { forbid, isAdmin } from './permission.js';

const WITHOUT_CODE = /\.(ya?ml|json)$/i;

/** The members of a map or a list, or none. */
const membersOf = (value: unknown): Record<string, unknown>[] =>
  Object.values(Object(value) as object).map((member) => Object(member) as Record<string, unknown>);

/** A proxy is connected to past the guard against private hosts. */
async function namesProxy({ file, text }: Request<'SpiderDraft'>): Promise<boolean> {
  const { readDocument } = await import('../spider/declared/document.js');
  const { start, steps } = Object(readDocument(text, file).value) as Record<string, unknown>;
  const requests = [start, ...membersOf(steps).flatMap(({ follow, next, download }) => [follow, next, download])];
  return membersOf(requests.flat()).some(({ proxy }) => proxy !== undefined);
}

/** Code is refused before it is bundled, as bundling already reads the files that it imports. */
export async function bundleOf(caller: Caller, spider: Request<'SpiderCheck'>['spider']): Promise<Bundle> {
  if ('builtin' in spider) return builtinBundle(spider.builtin);
  if (!isAdmin(caller) && !('file' in spider && WITHOUT_CODE.test(spider.file))) {
    forbid(caller, "Only an admin may upload code, as it runs as the daemon's user. Write the spider in YAML.");
  }
  if ('file' in spider) {
    if (!isAdmin(caller) && (await namesProxy(spider))) forbid(caller, 'Only an admin may give a request a proxy.');
    return bundleText(spider.text, spider.file);
  }
  return spider.bundle;
}
