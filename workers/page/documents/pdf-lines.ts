// A PDF has no lines, only pieces of text at places. This joins them, in the order in which they were written.

interface Piece {
  readonly str: string;
  readonly transform: readonly number[];
  readonly width: number;
  readonly fontName: string;
}

export interface Line {
  text: string;
  /** In points from the page's lower left corner. */
  readonly left: number;
  right: number;
  baseline: number;
  /** Of its longest piece. */
  size: number;
  isMonospace: boolean;
}

/** In font sizes. A raised mark is still on its line, and a word's letters are closer than a blank. */
const SAME_LINE = 0.6;
const BLANK = 0.2;

/** TeX sets an accent as a sign of its own, before the letter. */
const ACCENTS: Readonly<Record<string, string>> = {
  '¨': '\u0308',
  '´': '\u0301',
  ˆ: '\u0302',
  '˜': '\u0303',
  ˇ: '\u030c',
  '˚': '\u030a',
  '¸': '\u0327',
};

function tidy(text: string): string {
  return text
    .replace(/\s+/g, ' ')
    .replace(/([¨´ˆ˜ˇ˚¸])([a-zı])/gi, (written, accent: string, letter: string) => {
      const joined = (letter.replace('ı', 'i') + ACCENTS[accent]!).normalize();
      // In "it´s" it stands for an apostrophe.
      return joined.length === 1 && !/´[^aeiouı]/i.test(written) ? joined : written;
    })
    .replace(/(?: ?\.){8,} ?/g, ' … ')
    .trim();
}

export function linesOf(pieces: readonly Piece[], fonts: Record<string, { fontFamily: string }>): Line[] {
  const lines: Line[] = [];
  let longest = 0;
  for (const { str, transform, width, fontName } of pieces) {
    const [, , skew = 0, scale = 0, left = 0, baseline = 0] = transform;
    const size = Math.round(Math.hypot(skew, scale) * 2) / 2;
    // Chinese, Japanese and Korean letters all have one width, in prose too.
    const isMonospace = fonts[fontName]?.fontFamily === 'monospace' && !/[\u3000-\ud7af]/.test(str);
    const line = lines.at(-1);
    if (str.trim() === '') {
      if (line && str) line.text += ' ';
      continue;
    }
    if (!line || Math.abs(baseline - line.baseline) > Math.max(size, line.size) * SAME_LINE) {
      lines.push({ text: str, left, right: left + width, baseline, size, isMonospace });
      longest = str.length;
      continue;
    }
    const isRaised = size < line.size * 0.85 && baseline - line.baseline > line.size * 0.2 && /^[-−]?\d+$/.test(str);
    const before = line.text;
    // 10 and a raised 6 must not become 106.
    line.text += isRaised ? `^${str}` : left - line.right > size * BLANK ? ` ${str}` : str;
    line.right = left + width;
    // Signs such as `<` often come from another font.
    if (/[\p{L}\p{N}]/u.test(str))
      line.isMonospace = isMonospace && (line.isMonospace || !/[\p{L}\p{N}]/u.test(before));
    if (str.length > longest && !isRaised) Object.assign(line, { size, baseline });
    longest = Math.max(longest, str.length);
  }
  for (const line of lines) line.text = tidy(line.text);
  return lines;
}
