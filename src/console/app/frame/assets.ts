// A page's styles and images. They come through the API, which applies robots.txt and the guard against private hosts.
import { BoundedMap } from '../../../model/bounded-map.js';
import { Mutex } from '../../../model/mutex.js';
import type { Shape } from '../../../protocol/routes.js';
import { ask } from '../api.js';
import type { Copy } from './copy.js';
import type { PageTree } from './tree.js';

type Asset = Shape<'Asset'> | undefined;

const [MOST_SHEETS, MOST_IMAGES, REMEMBERED] = [16, 60, 200];
const IMPORT = /@import\s+(?:url\(\s*)?["']?([^"')\s;]+)["']?\s*\)?([^;]*);/g;

const fetched = new BoundedMap<string, Promise<Asset>>(REMEMBERED);
/** A user may have only a few tries open, and the page and the preview need theirs. */
const slots = [new Mutex(), new Mutex()];
let requests = 0;

/** What can't be had is left out, as in a browser. */
function assetAt(href: string, base: string, tree: PageTree, signal: AbortSignal): Promise<Asset> {
  const url = URL.parse(href, base)?.href ?? '';
  if (!/^https?:/.test(url)) return Promise.resolve(undefined);
  return (
    fetched.get(url) ??
    slots[requests++ % slots.length]!.run(async () => {
      if (signal.aborted) return undefined;
      const asset = ask('fetchAsset', { url, from: tree.url }).catch(() => void fetched.delete(url));
      fetched.set(url, asset);
      return asset;
    })
  );
}

const cssOf = (asset: Asset): string =>
  asset ? new TextDecoder().decode(Uint8Array.from(atob(asset.base64), (byte) => byte.charCodeAt(0))) : '';

/** Sheets that a script builds need no exception in the content security policy. */
export function addSheet(frame: Document, css: string, media = ''): CSSStyleSheet {
  const sheet = new frame.defaultView!.CSSStyleSheet({ media });
  sheet.replaceSync(css.replace(IMPORT, ''));
  frame.adoptedStyleSheets = [...frame.adoptedStyleSheets, sheet];
  return sheet;
}

/** With no `signal`, only what the page itself holds is shown. */
export async function applyAssets(
  frame: Document,
  tree: PageTree,
  { shownOf }: Copy,
  signal?: AbortSignal,
): Promise<void> {
  let sheetsLeft = MOST_SHEETS;
  async function linked(href: string, base: string): Promise<string> {
    const asset = signal && sheetsLeft-- > 0 ? await assetAt(href, base, tree, signal) : undefined;
    return asset ? withImports(cssOf(asset), asset.url) : '';
  }
  async function withImports(css: string, base: string): Promise<string> {
    const imports = [...css.matchAll(IMPORT)].filter(([, , media]) => !media!.includes('print'));
    return [...(await Promise.all(imports.map(([, href]) => linked(href!, base)))), css.replace(IMPORT, '')].join('\n');
  }

  const styles = [...tree.document.querySelectorAll('style, link[rel~=stylesheet i][href]:not([rel~=alternate i])')]
    .filter((source) => !source.closest('noscript'))
    .map(async (source) => {
      const href = source.getAttribute('href');
      const sheet = addSheet(frame, source.textContent, source.getAttribute('media') ?? '');
      sheet.replaceSync(
        await (href === null ? withImports(source.textContent, tree.baseUrl) : linked(href, tree.baseUrl)),
      );
    });
  await Promise.all(styles);

  const images = [...tree.document.querySelectorAll('img')].filter((source) => shownOf.has(source));
  await Promise.all(
    images.slice(0, MOST_IMAGES).map(async (source) => {
      const src = source.getAttribute('data-src') ?? source.getAttribute('src') ?? '';
      const asset = signal && src !== '' && (await assetAt(src, tree.baseUrl, tree, signal));
      const data = asset ? `data:${asset.type};base64,${asset.base64}` : src;
      if (data.startsWith('data:image/')) shownOf.get(source)!.setAttribute('src', data);
    }),
  );
}
