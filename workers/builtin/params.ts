// What the built-in spiders read from `-p`.
import { messageOf, UsageError } from '../../src/model/errors.js';
import type { DownloadFilter } from '../../src/model/request.js';
import { parseSize } from '../../src/model/units.js';
import type { Params } from '../../src/spider/page.js';

/** File endings that differ from their media type. */
const IMAGE_TYPES = new Map([
  ['jpg', ['image/jpeg']],
  ['svg', ['image/svg+xml']],
  ['tif', ['image/tiff']],
  ['ico', ['image/x-icon', 'image/vnd.microsoft.icon']],
]);

export function isOn(params: Params, name: string): boolean {
  const value = params[name] ?? 'false';
  if (/^(?:false|no|off|0)$/i.test(value)) return false;
  if (/^(?:true|yes|on|1)$/i.test(value)) return true;
  throw new UsageError(`Param "${name}": ${JSON.stringify(value)} is neither true nor false.`);
}

/** `types` is a list such as `png,jpg` or `image/webp`, and `minSize` a size such as `10KB`. */
export function imageFilter({ types = '', minSize = '0' }: Params): DownloadFilter {
  const names = types.toLowerCase().match(/[^\s,.][^\s,]*/g) ?? ['*'];
  const wanted = names.flatMap((name) => IMAGE_TYPES.get(name) ?? [name.includes('/') ? name : `image/${name}`]);
  try {
    return { types: wanted, minBytes: parseSize(minSize) };
  } catch (error) {
    throw new UsageError(`Param "minSize": ${messageOf(error)}.`);
  }
}
