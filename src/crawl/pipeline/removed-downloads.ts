// Notes the files whose items have gone, so that `crawlctl prune` knows which ones crawld saved.
import { digest, tagOf } from '../../model/identity.js';
import type { JsonObject } from '../../model/json.js';
import type { LedgerEntry, RemovedDownload } from '../../model/records.js';
import type { Draft } from '../../store/draft.js';
import type { CrawlKeys } from '../../store/keys.js';

const PREFIX = 'download ';

/** A spider can emit any key and any path. Only a name with the tag of its own key is one that crawld has made. */
function savedFile({ key, json }: LedgerEntry): Omit<RemovedDownload, 'folder'> | undefined {
  if (!key.startsWith(PREFIX)) return undefined;
  const { path: name, sha256 } = JSON.parse(json) as JsonObject;
  if (typeof name !== 'string' || typeof sha256 !== 'string' || /[/\\]/.test(name)) return undefined;
  const tag = tagOf(key.slice(PREFIX.length));
  return name.includes(`-${tag}`) ? { name, tag, sha256 } : undefined;
}

/** `after` is the item that takes its place, which may name another file. */
export function noteRemovedDownload(
  { draft, keys }: { readonly draft: Draft; readonly keys: CrawlKeys },
  folder: string,
  before: LedgerEntry,
  after?: LedgerEntry,
): void {
  const file = savedFile(before);
  if (!file || (after && savedFile(after)?.name === file.name)) return;
  draft.putJson<RemovedDownload>(keys.removedDownloads.key(digest(`${folder} ${file.name}`)), { ...file, folder });
}
