import { file } from './api.js';

/** As bare bytes, so that nothing crawled can open as a page of the console's origin. */
export function saveAs(name: string, ...parts: BlobPart[]): void {
  const href = URL.createObjectURL(new Blob(parts, { type: 'application/octet-stream' }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export async function saveItems(crawl: string, format: 'csv' | 'json'): Promise<void> {
  const items = await file('export', { crawl, format: format === 'csv' ? 'csv' : 'jsonl' });
  if (items.size === 0) throw new Error('There are no items to download yet.');
  if (format === 'csv') return saveAs(`${crawl}.csv`, items);
  saveAs(`${crawl}.json`, '[\n', (await items.text()).trimEnd().replaceAll('\n', ',\n'), '\n]\n');
}
