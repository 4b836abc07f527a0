import { builtinBundle, bundleText } from '../bundle/bundle.js';
import type { Bundle } from '../model/outline.js';
import type { Caller } from '../protocol/roles.js';
import type { Request } from '../protocol/routes.js';
import { forbid, isAdmin } from './permission.js';

const WITHOUT_CODE = /\.(ya?ml|json)$/i;

/** Code is refused before it is bundled, as bundling already reads the files that it imports. */
export async function bundleOf(caller: Caller, spider: Request<'SpiderCheck'>['spider']): Promise<Bundle> {
  if ('builtin' in spider) return builtinBundle(spider.builtin);
  if (!isAdmin(caller) && !('file' in spider && WITHOUT_CODE.test(spider.file))) {
    forbid(caller, "Only an admin may upload code, as it runs as the daemon's user. Write the spider in YAML.");
  }
  return 'file' in spider ? bundleText(spider.text, spider.file) : spider.bundle;
}
