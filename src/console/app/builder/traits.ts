// What can name an element in a selector, and how likely each is to hold on other pages and after a redeploy.

export interface Trait {
  readonly css: string;
  /** The same as an XPath step. */
  readonly xpath: string;
  /** Lower is steadier. */
  readonly cost: number;
}

const PLAIN = /^[a-z_][\w-]*$/i;
/** Counters, and the hashes that build tools make up. */
const GENERATED = /\d{3}|^(css|sc|jsx|svelte|ember|ng)-|(^|[_-])(?=[a-z]*\d[a-z]+\d|[a-z]*\d+[a-z]{2})[a-z\d]{5,}$/i;
const STATE_OR_LAYOUT =
  /^(active|current|selected|open|odd|even|first|last|hover|focus|clearfix|flex|grid|block|hidden|relative|(is|has|col|[mp][xytblr]?|[whd]|gap|bg|font|items|justify|rounded|shadow|border)-.*|text-(xs|sm|lg|\d?xl|left|right|center))$/;
const NAMING_ATTRIBUTES = ['itemprop', 'data-testid', 'data-test', 'data-qa', 'rel', 'accesskey', 'name', 'aria-label'];
const TELLING_TAG = /^(h[1-6]|time|article|main|address|figcaption|blockquote|img|a|tr|li|dt)$/;

const isStable = (name: string): boolean => PLAIN.test(name) && !GENERATED.test(name);

export const stableClasses = (element: Element): string[] =>
  [...element.classList].filter((name) => isStable(name) && !STATE_OR_LAYOUT.test(name));

/** An id that the address repeats belongs to this one page. */
export function stableId(element: Element, url: string): string | undefined {
  const id = element.getAttribute('id') ?? '';
  const pageName = url
    .split(/[?#]/)[0]!
    .split('/')
    .findLast(Boolean)!
    .replace(/\.\w+$/, '');
  return isStable(id) && !/\d$/.test(id) && id.toLowerCase() !== pageName.toLowerCase() ? id : undefined;
}

export const tagOf = ({ localName }: Element): string => (PLAIN.test(localName) ? localName : '*');

export function positionOf(element: Element): Trait {
  const tag = tagOf(element);
  const siblings = [...(element.parentNode?.children ?? [])].filter((other) => tag === '*' || other.localName === tag);
  const place = siblings.indexOf(element) + 1;
  // A table's column is a position that means something.
  return {
    css: `${tag}:nth-${tag === '*' ? 'child' : 'of-type'}(${place})`,
    xpath: `${tag}[${place}]`,
    cost: tag === 'td' ? 4 : 9,
  };
}

export function traitsOf(element: Element, url: string): Trait[] {
  const [tag, id] = [tagOf(element), stableId(element, url)];
  const prefix = /^(a|h\d)$/.test(tag) ? tag : '';
  const traits: Trait[] = [{ css: tag, xpath: tag, cost: tag === 'h1' ? 1 : TELLING_TAG.test(tag) ? 2 : 3 }];
  if (id) traits.push({ css: `#${id}`, xpath: `*[@id="${id}"]`, cost: 0.5 });
  for (const name of stableClasses(element).slice(0, 3)) {
    const test = `[contains(concat(" ", normalize-space(@class), " "), " ${name} ")]`;
    traits.push(
      { css: `${prefix}.${name}`, xpath: `${prefix || '*'}${test}`, cost: 1 },
      { css: `${tag}.${name}`, xpath: tag + test, cost: 1.4 },
    );
  }
  for (const { name, value } of element.attributes) {
    if (NAMING_ATTRIBUTES.includes(name) && /^[a-z][a-z _-]{0,30}$/i.test(value))
      traits.push({ css: `${prefix}[${name}="${value}"]`, xpath: `${prefix || '*'}[@${name}="${value}"]`, cost: 1.1 });
    else if (/^data-(?!v-)[a-z-]+$/.test(name)) traits.push({ css: `[${name}]`, xpath: `*[@${name}]`, cost: 2.2 });
  }
  return [...traits, positionOf(element)];
}
