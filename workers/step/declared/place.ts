import { messageOf } from '../../../src/model/errors.js';
import { paramsIn, type Source } from '../../../src/spider/declared/template.js';
import { Mistake, pathText, type Path } from '../../../src/spider/mistake.js';

/** A lone value stands for a list of one. */
export const listOf = <Member>(written: Member | Member[] | undefined): Member[] =>
  written === undefined ? [] : Array.isArray(written) ? written : [written];

/** Where a rule stands in its spider. Errors get their line from it, and reports their name. */
export class Place {
  readonly name: string;

  private constructor(
    readonly path: Path,
    readonly stepNames: ReadonlySet<string>,
    /** Those that the spider's rules name. All places of one spider share it. */
    readonly params: Set<string>,
  ) {
    this.name = pathText(path);
  }

  static root(stepNames: readonly string[]): Place {
    return new Place([], new Set(stepNames), new Set());
  }

  at(...keys: Path): Place {
    return new Place([...this.path, ...keys], this.stepNames, this.params);
  }

  mistake(message: string): Mistake {
    return new Mistake(message, this.path);
  }

  /** Places here whatever `work` throws. */
  run<Value>(work: () => Value): Value {
    try {
      return work();
    } catch (error) {
      throw new Mistake(messageOf(error), error instanceof Mistake ? [...this.path, ...error.path] : this.path);
    }
  }

  /** Checks the placeholders in `written`, and gives the params among them. */
  template(written: unknown, allowed: readonly Source[]): string[] {
    const named = this.run(() => paramsIn(written, allowed));
    for (const param of named) this.params.add(param);
    return named;
  }
}
