// spider-rs through its npm binding. By default it keeps to the start URL's host, rests for no time and logs nothing.
// The binding has no setting for concurrency.
import fs from 'node:fs';
import { createRequire } from 'node:module';
import { decodeHTML } from 'entities/decode';

const { modules, start, out, cap } = JSON.parse(process.argv[2]);
const { Website } = createRequire(`${modules}/`)('@spider-rs/spider-rs');

// The binding's own pageTitle() leaves character references undecoded.
const titleOf = (html) => decodeHTML(/<title[^>]*>([^<]*)/i.exec(html)?.[1] ?? '');

const rows = fs.createWriteStream(out);
const website = new Website(start);
if (cap) website.withBudget({ '*': cap });
await website.build().crawl((_error, page) => {
  if (page.statusCode === 200) rows.write(`${JSON.stringify({ url: page.url, title: titleOf(page.content) })}\n`);
});
rows.end(() => process.exit());
