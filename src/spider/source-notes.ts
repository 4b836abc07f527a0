// What the bundler knows of a code spider's source. It travels as the last line of the bundle's code.
import type { SourceMapPayload } from 'node:module';

/** A string in the spider's own file that is sure to be used as a step's name or a selector. */
export interface Literal {
  readonly kind: 'step' | 'css' | 'xpath';
  readonly value: string;
  readonly line: number;
}

export interface Survey {
  /** The line of each part of the exported object, by `pathText`. */
  readonly lines: Readonly<Record<string, number>>;
  readonly literals: readonly Literal[];
}

export interface SourceNotes extends Survey {
  /** Its sources are relative to the folder of the spider's file. */
  readonly map: SourceMapPayload;
}

const MARK = '\n//# crawld=';

export const attachNotes = (code: string, notes: SourceNotes): string => code + MARK + JSON.stringify(notes);

export function detachNotes(noted: string): { code: string; notes: SourceNotes } {
  const at = noted.lastIndexOf(MARK);
  return { code: noted.slice(0, at), notes: JSON.parse(noted.slice(at + MARK.length)) as SourceNotes };
}
