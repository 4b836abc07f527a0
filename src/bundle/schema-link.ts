// The line that gives an editor the schema of a spider without code.
import fs from 'node:fs';
import path from 'node:path';

const PLACES = ['spider.schema.json', 'node_modules/crawld/spider.schema.json'];

/** Spiders are shared, so only a relative path into the spider's own project will do. A global install has none. */
function schemaNear(file: string): string | undefined {
  const own = path.dirname(path.resolve(file));
  for (let folder = own; ; folder = path.dirname(folder)) {
    const found = PLACES.map((place) => path.join(folder, place)).find((place) => fs.existsSync(place));
    if (found) return (folder === own ? './' : '') + path.relative(own, found).replaceAll(path.sep, '/');
    if (folder === path.dirname(folder)) return undefined;
  }
}

export function withSchemaLink(file: string, text: string): string {
  const $schema = /\.(ya?ml|json)$/i.test(file) ? schemaNear(file) : undefined;
  if ($schema === undefined) return text;
  if (!/\.json$/i.test(file)) return `# yaml-language-server: $schema=${$schema}\n${text}`;
  return `${JSON.stringify({ $schema, ...(JSON.parse(text) as object) }, null, 2)}\n`;
}
