// Writes the editors' JSON Schema from the validator of spiders without code. Build first.
import fs from 'node:fs';
import { jsonSchema } from '#src/spider/declared/schema.js';

fs.writeFileSync(new URL('../spider.schema.json', import.meta.url), `${JSON.stringify(jsonSchema(), null, 2)}\n`);
