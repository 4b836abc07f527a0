// Turndown, with rules for what it lacks: tables, bare `pre` blocks, and text that looks like HTML.
import { lazyLibrary } from '../tree/library.js';
import type { DomElement, Rule } from './dom.js';
import { tableRules } from './tables.js';

interface Turndown {
  addRule(name: string, rule: Rule): void;
  escape: (text: string) => string;
  turndown(element: DomElement): string;
}

const turndown = lazyLibrary<new (options: Record<string, string>) => Turndown>('turndown');

const RULES: readonly Rule[] = [
  { filter: 'pre', replacement: (_, pre) => codeBlock(pre) },
  { filter: 'li', replacement: listItem },
  { filter: 'a', replacement: link },
  { filter: 'del', replacement: (content) => `~~${content}~~` },
  { filter: ['h1', 'h2', 'h3', 'h4', 'h5', 'h6'], replacement: heading },
];

export function writeMarkdown(content: DomElement): string {
  const service = new (turndown())({ hr: '---', emDelimiter: '*' });
  const escape = service.escape.bind(service);
  service.escape = (text) => escape(text).replace(/<(?=[a-z/!?]|$)|&(?=#?\w+;)/gi, '\\$&');
  for (const rule of [...RULES, ...tableRules()]) service.addRule(String(rule.filter), rule);
  return service.turndown(content);
}

function oneLine(content: string): string {
  return content.replace(/\s+/g, ' ').trim();
}

function heading(content: string, { nodeName }: DomElement): string {
  return `\n\n${'#'.repeat(Number(nodeName[1]))} ${oneLine(content)}\n\n`;
}

function link(content: string, element: DomElement): string {
  const href = element.getAttribute('href');
  if (!href || !content.trim()) return content;
  const destination = href.replace(
    /[ ()<>\\]/g,
    (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`,
  );
  return `[${oneLine(content)}](${destination})`;
}

function codeBlock(pre: DomElement): string {
  const code = pre.textContent;
  const longest = (code.match(/`+/g) ?? []).reduce((most, run: string) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `\n\n${fence}${pre.getAttribute('lang') ?? ''}\n${code}\n${fence}\n\n`;
}

function listItem(content: string, item: DomElement): string {
  const number = item.getAttribute('value');
  const marker = number === null ? '- ' : `${number}. `;
  const body = content.trim().replace(/\n(?!\n)/g, `\n${' '.repeat(marker.length)}`);
  return `${marker}${body}${item.nextSibling ? '\n' : ''}`;
}
