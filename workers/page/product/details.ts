// A product's code and brand, where the page shows them under a caption such as "Item no." or marks them.
import type { ParsedPage } from '../structured.js';
import { Statements, textIn } from '../structured/statements.js';
import type { TreeNode } from '../tree/node.js';
import { labelled, type VisiblePage } from '../visible.js';
import type { Offer, StatedProduct } from './stated.js';

/** The lines that may be about the product. */
export interface Sheet {
  readonly visible: VisiblePage;
  readonly heading: TreeNode | undefined;
  readonly span: readonly [from: number, to: number];
  readonly isElsewhere: (node: TreeNode) => boolean;
}

const SKU_CAPTIONS = [
  String.raw`sku(?: (?:code|id|number|no))?|asin|(?:product|item|article|stock|catalog(?:ue)?|listing|ad|advert|post|web|art|cat)\.?[ -]?(?:code|number|no|nr|id|ref|#)`,
  String.raw`(?:artikel|bestell|produkt|anzeigen|vare|tuote|product)-?(?:nummer|numero|nr|code|id)|best\.?-? ?nr`,
  String.raw`(?:c[oó]d(?:e|igo|ice)?\.?|r[eé]f(?:[eé]rence|erencia)?\.?|id|num[eé]ro|n[°º]|kod|kód|nr|numer|číslo) (?:d[eoiu]l? |d['’])?(?:produ[ckist]+[ou]?|prodotto|art[ií]c(?:le|[ou]lo)|articol|towaru|zboží|katalogowy|anuncio|annonce|ref)`,
  'артикул|арт|код (?:товара|товару|продукта)|šifra(?: (?:artikla|izdelka|proizvoda))?|cikkszám|tootekood|tuotekoodi|(?:produkta|preces|prekės) kod(?:a)?s|(?:ürün|stok) kodu|κωδικός(?: προϊόντος)?',
  'mã (?:sản phẩm|sp)|kode produk|รหัสสินค้า|商品(?:番号|コード|编号|編號)|品番|货号|貨號|상품 ?(?:코드|번호)|מק["״]ט|(?:رمز|رقم|كود) المنتج|کد (?:کالا|محصول)',
].join('|');
/** These may also announce a maker's code, or a voucher's. */
const VAGUE_CAPTIONS = 'r[eé]f(?:[eé]rence|er[eê]ncia)?|c[oó]d(?:e|igo|ice)?|k[oó]d|код|id|item|style|indeks|symbol';
const BRAND_CAPTIONS =
  'brand|manufacturer|marke|hersteller|marque|fabricant|marca|fabricante|produttore|merk|marka|producent|značka|výrobce|márka|varumärke|proizvajalec|proizvođač|бренд|производитель|виробник|ブランド|メーカー|品牌|브랜드';
const CODE =
  /^(?=[^ ]*\d)[\p{sc=Latin}\p{sc=Cyrillic}\d][\p{sc=Latin}\p{sc=Cyrillic}\d._/-]{1,38}[\p{L}\d](?![\d,%]|\.\d)/u;
/** After a clear caption, a value that is nothing else may also have spaces or no digit: "123 456 78", "TEA-TIN". */
const WHOLE_CODE =
  /^(?:(?:[A-Z]{1,3} )?\d+(?: \d{2,4})*|[A-Z]+\d|[A-Z\d_]+(?:[-+][A-Z\d_]+)+|[a-z]+(?:-[a-z]+)+)(?<=^.{2,40})$/;

const captioned = (captions: string, start: string): RegExp =>
  new RegExp(String.raw`${start}(?:${captions})\.?(?:\s*[:：#№]+\s*|\s+-\s+|\s+|$|(?=\d))`, 'iu');
const SKU = captioned(SKU_CAPTIONS, String.raw`(?<![\p{L}])`);
const VAGUE_SKU = new RegExp(
  String.raw`${captioned(VAGUE_CAPTIONS, String.raw`(?:^|[|(] ?)`).source}|(?<!\p{L})(?:код|réf|ref)\.? ?: ?`,
  'iu',
);
const MAKERS = /manufacturer|supplier|hersteller|fabrica|produ[ct]+[eo]|производител|виробник/i;
const BRAND = new RegExp(String.raw`^(?:${BRAND_CAPTIONS})(?:\s*[:：]\s*|$)`, 'iu');
const SKU_LABEL = labelled('sku|(?:product|item|article|art|ad) ?(?:code|number|no|nr|id|reference)');
const ID_ATTRIBUTE =
  /^(?:data-)?(?:(?:product|item|article|offer|ad|listing|p)s?[_-]?(?:id|code|sku)|sku(?:[_-]?id)?)$/i;

/** What follows each use of a caption: the rest of its line, or else the next line. */
function* valuesAfter(
  caption: RegExp,
  { visible, span, isElsewhere }: Sheet,
): Generator<[value: string, before: string]> {
  const { lines } = visible;
  for (let at = span[0]; at < Math.min(span[1], lines.length); at++) {
    const { text, nodes } = lines[at]!;
    const found = text.length < 200 && caption.exec(text.replace(/\p{Cf}/gu, ''));
    if (!found || isElsewhere(nodes[0]!)) continue;
    const rest = found.input.slice(found.index + found[0].length);
    const below = lines[at + 1];
    // In a row of headers, the next line is another caption.
    const next = below && found.index < 20 && !below.nodes[0]!.closest('th') ? below.text : '';
    yield [(rest || next).replace(/^[\s:#\p{Cf}]+| [|•·] .*/gu, ''), text.slice(0, found.index)];
  }
}

function codeAfter(caption: RegExp, sheet: Sheet): string | undefined {
  for (const [value, before] of valuesAfter(caption, sheet)) {
    const code = caption === SKU && WHOLE_CODE.test(value) ? value : CODE.exec(value)?.[0];
    if (code && !MAKERS.test(before.slice(-20))) return code;
  }
  return undefined;
}

export const captionedSku = (sheet: Sheet): string | undefined => codeAfter(SKU, sheet);

/** A code that its markup alone, or a vague caption, gives as the product's. */
function likelySku(sheet: Sheet): string | undefined {
  const { visible, heading, span, isElsewhere } = sheet;
  const marked = visible.lines
    .slice(...span)
    .flatMap(({ nodes }) => nodes)
    .find((node) => {
      const text = node.value.trim();
      return CODE.exec(text)?.[0] === text && visible.within(node, SKU_LABEL, heading, 2) && !isElsewhere(node);
    });
  return marked?.value.trim() ?? codeAfter(VAGUE_SKU, sheet);
}

/** The code that both the address and a form or an attribute give the product. */
function skuInAddress({ document, url }: ParsedPage): string | undefined {
  const { pathname, search } = new URL(url);
  const parts = new Set(
    (pathname + search).split(/[^a-z\d]+/i).filter((part) => part.length > 3 && /\d{3}/.test(part)),
  );
  if (parts.size === 0) return undefined;
  for (const node of document.nodes) {
    const { attributes } = node;
    for (let i = 1; i < attributes.length; i += 2) {
      if (attributes[i]!.length > 40 || !parts.has(attributes[i]!)) continue;
      const name = attributes[i - 1] === 'value' ? node.attribute('name') : attributes[i - 1];
      if (ID_ATTRIBUTE.test(name ?? '')) return attributes[i];
    }
  }
  return undefined;
}

/** A stated code holds unless the page shows another in its place. */
export function skuOf(
  page: ParsedPage,
  { descriptions, offers }: StatedProduct,
  offer: Offer | undefined,
  sheet: Sheet,
): string | undefined {
  const own = textIn(descriptions.map(({ sku }) => sku ?? null));
  // A product with variants may bear the code of its first.
  const isVariants = offer?.isChosen || offers.some(({ sku }) => sku === own);
  const stated = (isVariants ? offer?.sku : own) ?? own ?? offer?.sku;
  const isShown = stated && sheet.visible.lines.slice(...sheet.span).some(({ text }) => text.includes(stated));
  if (isShown) return stated;
  return (
    captionedSku(sheet) ??
    stated ??
    likelySku(sheet) ??
    textIn(descriptions.map(({ productID }) => productID ?? null))?.match(/^(?:sku: ?)?(\S+)$/i)?.[1] ??
    Statements.of(page).meta('product:retailer_item_id', 'product:sku') ??
    skuInAddress(page)
  );
}

export function captionedBrand(sheet: Sheet): string | undefined {
  for (const [value] of valuesAfter(BRAND, sheet)) if (/^[^:：]{2,40}$/.test(value)) return value;
  return undefined;
}
