// What a format could not hold as it was given: a few warnings, or a refusal of the whole file.
import { OperationError } from '../../model/errors.js';
import { quoted } from '../../model/quote.js';
import { counted } from '../../telemetry/counting.js';

const MOST_WARNINGS = 20;

/** The items don't fit the format, so trying again would not help. The message is the cause and the way out. */
export class DoesNotFit extends OperationError {}

export class Report {
  readonly #notes = new Set<string>();
  readonly #replaced = new Map<string, number>();

  get warnings(): string[] {
    const replaced = [...this.#replaced].map(
      ([field, count]) =>
        `In ${counted(count, 'value')} of ${quoted(field)}, U+FFFD stands for a character that the format can't hold.`,
    );
    const all = [...replaced, ...this.#notes];
    if (all.length <= MOST_WARNINGS) return all;
    return [...all.slice(0, MOST_WARNINGS), `There are ${all.length - MOST_WARNINGS} more such warnings.`];
  }

  note(warning: string): void {
    this.#notes.add(warning);
  }

  /** Gives `written`, and counts it if it is not what the field had. */
  replacing(field: string, given: string, written: string): string {
    if (written !== given) this.#replaced.set(field, (this.#replaced.get(field) ?? 0) + 1);
    return written;
  }

  /** UTF-8 has no code for half a surrogate pair. */
  wellFormed(field: string, text: string): string {
    return text.isWellFormed() ? text : this.replacing(field, text, text.toWellFormed());
  }
}
