import type { Selection } from '../../src/spider/selection.js';
import { openSelection } from './selection.js';
import type { TreeNode } from './tree/node.js';

/** Where lazy-loading scripts keep an image's address until it scrolls into view. */
const LAZY_SOURCES = `data-src data-original data-lazy-src data-lazy data-lazyload data-original-src data-actualsrc
  data-echo data-url data-hi-res-src lazy-src`.split(/\s+/);
const SOURCE_SETS = ['srcset', 'data-srcset', 'data-lazy-srcset', 'data-original-set'];
const LAZY_BACKGROUNDS = ['data-bg', 'data-background-image'];
const PREVIEW = /^(og:image(:url|:secure_url)?|twitter:image(:src)?)$/i;
/** Some scripts use the same attributes as switches. */
const NO_ADDRESS = /^((data|blob|about|javascript):|#|(true|false|\d)?$)/i;

/** The addresses of a page's images, as written, in document order, each once. */
export function imageUrls(page: Selection): string[] {
  const urls = new Set<string>();
  for (const node of openSelection(page).document.nodes) {
    if (node.attributes.length === 0) continue;
    for (const written of imagesOf(node)) {
      const url = written?.trim() ?? '';
      if (!NO_ADDRESS.test(url)) urls.add(url);
    }
  }
  return [...urls];
}

/** The one address that best shows an `img`. A lazy one has a placeholder in `src`, or nothing. */
export function shownImage(image: TreeNode): string | undefined {
  const candidates = [...read(image, LAZY_SOURCES), image.attribute('src'), ...sourceSetsOf(image)];
  return candidates.find((url) => !NO_ADDRESS.test(url?.trim() ?? ''));
}

function imagesOf(element: TreeNode): (string | undefined)[] {
  switch (element.name) {
    case 'img':
    case 'amp-img':
      return [element.attribute('src'), ...read(element, LAZY_SOURCES), ...sourceSetsOf(element)];
    case 'source':
      return sourceSetsOf(element);
    case 'image':
      return read(element, ['href', 'xlink:href']);
    case 'video':
      return [element.attribute('poster')];
    case 'input':
      return element.attribute('type')?.toLowerCase() === 'image' ? [element.attribute('src')] : [];
    case 'meta':
      return read(element, ['property', 'name']).some((key) => PREVIEW.test(key)) ? [element.attribute('content')] : [];
    case 'link':
      return element.attribute('rel')?.toLowerCase() === 'image_src' ? [element.attribute('href')] : [];
    default:
      return read(element, LAZY_BACKGROUNDS).map((value) => /^url\((["']?)(.*)\1\)$/.exec(value)?.[2] ?? value);
  }
}

function read(element: TreeNode, names: readonly string[]): string[] {
  return names.flatMap((name) => element.attribute(name) ?? []);
}

function sourceSetsOf(element: TreeNode): string[] {
  return read(element, SOURCE_SETS).flatMap(parseSourceSet);
}

/** As the standard reads `srcset`: a URL runs to white space and may hold commas; a bad descriptor drops its URL. */
function parseSourceSet(text: string): string[] {
  const urls: string[] = [];
  const nextUrl = /[^ \t\n\f\r,][^ \t\n\f\r]*/g;
  const descriptors = /(?:[^,(]+|\([^)]*\)?)*/y;
  for (let url = nextUrl.exec(text)?.[0]; url !== undefined; url = nextUrl.exec(text)?.[0]) {
    if (url.endsWith(',')) {
      urls.push(url.replace(/(?<!,),+$/, ''));
      continue;
    }
    descriptors.lastIndex = nextUrl.lastIndex;
    if (areValid(descriptors.exec(text)![0].match(/[^ \t\n\f\r]+/g) ?? [])) urls.push(url);
    nextUrl.lastIndex = descriptors.lastIndex;
  }
  return urls;
}

function areValid(descriptors: string[]): boolean {
  const units = descriptors.map((descriptor) => {
    const isValid = /^(0*[1-9]\d*[wh]|(\d+(\.\d+)?|\.\d+)([eE][+-]?\d+)?x)$/.test(descriptor);
    return isValid ? descriptor.at(-1) : '?';
  });
  return ['', 'x', 'w', 'wh', 'hw'].includes(units.join(''));
}
