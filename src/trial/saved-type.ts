// A saved page has lost its `Content-Type`, so its name or its first bytes must tell it.
import path from 'node:path';

const BY_ENDING: Readonly<Record<string, string>> = {
  '.html': 'text/html',
  '.htm': 'text/html',
  '.json': 'application/json',
  '.xml': 'application/xml',
  '.rss': 'application/rss+xml',
  '.atom': 'application/atom+xml',
  '.txt': 'text/plain',
  '.pdf': 'application/pdf',
  '.docx': 'application/vnd.openxmlformats-officedocument.wordprocessingml.document',
};

export const typeOfFile = (file: string): string | undefined => BY_ENDING[path.extname(file).toLowerCase()];

/** Unlike a browser's sniffing, it takes any scrap of markup for HTML. */
export function typeOfBody(body: Buffer): string {
  const start = body.toString('utf8', 0, 1024).trimStart();
  if (/^[[{]/.test(start)) return 'application/json';
  if (start.startsWith('%PDF-')) return 'application/pdf';
  const isXml = /^<(\?xml|rss|feed|urlset|sitemapindex)\s/.test(start) && !/<(!doctype )?html[\s>]/i.test(start);
  return isXml ? 'application/xml' : 'text/html';
}
