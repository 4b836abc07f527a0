// How each peer is installed and started. Each takes one JSON argument, and writes JSON lines to its `out`.
import fs from 'node:fs';
import path from 'node:path';
import { nodePeersFolder, scrapyPython } from './supplies.js';

const script = (name) => path.join(import.meta.dirname, '../peers', name);

function nodePeer(title, packageName, file) {
  const modules = nodePeersFolder();
  const { version } = JSON.parse(fs.readFileSync(path.join(modules, 'node_modules', packageName, 'package.json')));
  return {
    title: `${title} ${version}`,
    command: (job) => [process.execPath, [script(file), JSON.stringify({ ...job, modules })]],
  };
}

export const PEERS = {
  scrapy() {
    const python = scrapyPython();
    const installed = fs.readdirSync(path.join(python, '../../conda-meta'));
    const version = installed.find((file) => /^scrapy-\d/.test(file)).split('-')[1];
    return { title: `Scrapy ${version}`, command: (job) => [python, [script('scrapy_site.py'), JSON.stringify(job)]] };
  },
  crawlee: () => nodePeer('Crawlee', '@crawlee/cheerio', 'crawlee.js'),
  'spider-rs': () => ({ ...nodePeer('spider-rs', '@spider-rs/spider-rs', 'spider-rs.js'), dropsRows: true }),
};
