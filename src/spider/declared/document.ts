// The text of a spider without code, as plain data that knows its lines.
import { UsageError } from '../../model/errors.js';
import { LIMITS } from '../../model/limits.js';
import { formatSize } from '../../model/units.js';
import type { Path } from '../mistake.js';
import { YamlText } from '../yaml-text.js';

/** Throws a `UsageError` that names the file and the line. */
export function readDocument(
  text: string,
  file: string,
): { value: unknown; largeIntegers: ReadonlySet<string>; lineOf(path: Path): number } {
  const most = LIMITS.declaredSpider.value;
  if (Buffer.byteLength(text) > most)
    throw new UsageError(`${file} is larger than ${formatSize(most)}. Give long lists of start URLs with --urls.`);
  const yaml = new YamlText(text, file, { schema: 'core' });
  return { value: yaml.read(), largeIntegers: yaml.largeIntegers, lineOf: (path) => yaml.lineOf(path) };
}
