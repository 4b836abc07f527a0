const DIGIT = /\p{Nd}/u;

/** Unicode keeps each script's digits in a run from zero to nine. */
function plainDigit(digit: string): string {
  const code = digit.codePointAt(0)!;
  let zero = code;
  while (DIGIT.test(String.fromCodePoint(zero - 1))) zero--;
  return String((code - zero) % 10);
}

/** The text with ASCII digits, single plain spaces, no full-width forms and no direction marks. */
export function withPlainDigits(text: string): string {
  const plain = /[^ -~]/.test(text)
    ? text
        .normalize()
        .replace(/[\uff01-\uff5e\uffe0]/g, (wide) => wide.normalize('NFKC'))
        .replace(/(?![0-9])\p{Nd}/gu, plainDigit)
        .replace(/\p{Cf}/gu, '')
    : text;
  return plain.replace(/\s+/g, ' ').trim();
}

export interface Problem {
  readonly problem: string;
}
