// What a page's markup says of links that act. Only a crawl with credentials pays for this second scan.
import { actionInText, hasWord } from '../../../src/model/actions.js';
import type { PageLink } from './links.js';
import { TagCursor } from './tags.js';
import { attributeText } from './text.js';
import { walkElements } from './walk.js';

const METHODS = ['data-method', 'data-turbo-method', 'data-ajax-method', 'data-request-method'];
const REQUESTS = ['post', 'put', 'patch', 'delete'].flatMap((method) => [`hx-${method}`, `data-hx-${method}`]);
const PROMPTS = ['data-confirm', 'data-turbo-confirm', 'data-ajax-confirm', 'data-confirm-message', 'hx-confirm'];
const LABELS = ['aria-label', 'title'];

/** Of one URL: why it acts, or else the text of a link which shows that it is a page, though another link to it acts. */
export interface ActionSign {
  readonly acts?: string;
  readonly text?: string;
}

function signOf(tag: TagCursor): string | undefined {
  const method = METHODS.find((name) => /^(?:post|put|patch|delete)$/i.test(tag.attribute(name) ?? ''));
  if (method) return `it has ${method}="${tag.attribute(method)}"`;
  const request = REQUESTS.find((name) => tag.attribute(name) !== undefined);
  if (request) return `it has ${request}`;
  const asks = PROMPTS.some((name) => tag.attribute(name)) || /confirm\w*\s*\(/i.test(tag.attribute('onclick') ?? '');
  return asks ? 'it asks for confirmation' : undefined;
}

/** A link with no words, such as an icon, speaks for no URL. One with words that shows no sign beats those that do. */
export function actionSigns(
  bytes: Buffer,
  links: readonly PageLink[],
  resolve: (href: string) => string | undefined,
): Map<string, ActionSign> {
  /** For each href, in document order. */
  const marks = new Map<string, { sign?: string; labels: string[] }[]>();
  const tag = new TagCursor(bytes);
  walkElements(tag, false, {
    open() {
      const written = tag.name === 'a' || tag.name === 'area' ? tag.attribute('href') : undefined;
      if (written === undefined) return;
      const href = attributeText(written);
      const labels = LABELS.flatMap((name) => tag.attribute(name) ?? []).map(attributeText);
      (marks.get(href) ?? marks.set(href, []).get(href)!).push({ sign: signOf(tag), labels });
    },
  });

  const own = resolve('');
  const signs = new Map<string, ActionSign>();
  const plain = new Map<string, string>();
  for (const { href, anchor } of links) {
    const { sign, labels = [] } = marks.get(href)?.shift() ?? {};
    const url = resolve(href);
    // A script does the work of a link that stays on its page.
    if (url === undefined || url === own) continue;
    const texts = hasWord(anchor) ? [anchor] : [anchor, ...labels];
    const acts = sign ?? texts.map((text) => actionInText(url, text)).find(Boolean);
    if (acts) signs.set(url, { acts });
    else if (hasWord(anchor)) plain.set(url, anchor);
  }
  for (const [url, text] of plain) if (signs.has(url)) signs.set(url, { text });
  return signs;
}
