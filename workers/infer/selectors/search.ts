// A beam search for CSS selectors: start from a tag or a class of the wanted elements, and add what rules others out.
import { sampleOf } from '../counting.js';
import { elementsBelow, holds, isElement } from '../tree.js';
import { type Condition, conditionsAgainst, conditionsFor, type Located, SLOTS } from './conditions.js';
import { type Example, type Goal, type Role, rolesIn, Tally } from './evidence.js';

export interface Candidate {
  readonly css: string;
  readonly cost: number;
}

interface Entry extends Located {
  readonly example: number;
  readonly role: Role;
}

interface State extends Candidate {
  readonly conditions: readonly Condition[];
  /** Indexes of entries. */
  readonly matches: readonly number[];
  readonly tally: Tally;
  /** Some entries that it should not match. */
  readonly rivals: readonly number[];
}

const SEEDS = 5;
const BEAM = 8;
const MOST_CONDITIONS = 5;
const MOST_RESULTS = 8;
/** Tests of one element in one search. It then gives the best that it has. */
const MOST_TESTS = 4_000_000;

const cssOf = (conditions: readonly Condition[]): string =>
  SLOTS.flatMap((slot) => conditions.flatMap((one) => (one.slot === slot ? one.css : [])).sort()).join('');

function fits(conditions: readonly Condition[], added: Condition): boolean {
  const { slot } = added;
  if (conditions.includes(added)) return false;
  if (slot === 'own' || slot === 'filter') return true;
  const fromScope = [...conditions, added].some(({ css }) => css === '> ');
  const above = [...conditions, added].some((one) => one.slot === 'ancestor');
  return !(fromScope && above) && conditions.every((one) => one.slot !== slot);
}

class Search {
  private readonly entries: Entry[];
  private readonly conditions = new Map<string, Condition>();
  /** For each entry: 0 untested, 1 true, 2 false. */
  private readonly results = new Map<Condition, Uint8Array>();
  private readonly seen = new Set<string>();
  private tests = 0;

  constructor(
    private readonly examples: readonly Example[],
    private readonly goal: Goal,
  ) {
    this.entries = examples.flatMap((one, example) => {
      const { document, scope = document.root } = one;
      const roleOf = rolesIn(one);
      return elementsBelow(scope, document).map((element) => ({
        element,
        scope,
        document,
        example,
        role: roleOf(element),
      }));
    });
  }

  run(): State[] {
    const wanted = this.entries.filter(({ role }) => role === 'wanted');
    const positive = this.intern(sampleOf(wanted, SEEDS).flatMap(conditionsFor)).sort((a, b) => a.cost - b.cost);
    const everything = this.stateOf([], [...this.entries.keys()]);
    const found: State[] = [];
    const starts = positive.filter(({ slot }) => slot === 'tag' || slot === 'own');
    let level = starts.flatMap((start) => this.narrow(everything, start) ?? []);
    for (let size = 1; level.length > 0; size++) {
      found.push(...level);
      if (size === MOST_CONDITIONS) break;
      const best = Math.min(...found.filter((state) => this.errorsOf(state) === 0).map(totalCost));
      level = this.beamOf(level.filter(({ cost, tally }) => cost + 1 < best && tally.wrong + tally.spare > 0)).flatMap(
        (state) => {
          const negative = this.intern(state.rivals.flatMap((i) => conditionsAgainst(this.entries[i]!)));
          return [...positive, ...negative].flatMap((added) =>
            state.cost + added.cost < best && this.tests < MOST_TESTS ? (this.narrow(state, added) ?? []) : [],
          );
        },
      );
    }
    const byErrors = (a: State, b: State): number => this.errorsOf(a) - this.errorsOf(b) || totalCost(a) - totalCost(b);
    found.sort(byErrors);
    // One that is never wrong, though it misses some, can be joined with another.
    return [...found.slice(0, MOST_RESULTS), ...found.filter(({ tally }) => tally.wrong === 0).slice(0, 2)];
  }

  private errorsOf({ tally }: State): number {
    return tally.errors(this.examples.length);
  }

  /** A further condition can rule a wrong match out, but never win a missed one back. */
  private beamOf(states: State[]): State[] {
    const promise = ({ tally: { missed, hits, wrong }, cost }: State): number =>
      (missed > 0 ? 6 + (30 * missed) / (missed + hits) : 0) +
      2 * Math.log2(1 + wrong / hits) +
      Math.sign(wrong) +
      cost;
    const outcomes = new Set<string>();
    const isNew = ({ matches, conditions }: State): boolean => {
      const slots = conditions.map(({ slot }) => slot).sort();
      const outcome = `${matches.length} ${matches.reduce((sum, i) => sum + i, 0)} ${slots.join()}`;
      return !outcomes.has(outcome) && !!outcomes.add(outcome);
    };
    return states
      .sort((a, b) => promise(a) - promise(b))
      .filter(isNew)
      .slice(0, BEAM);
  }

  private intern(conditions: readonly Condition[]): Condition[] {
    for (const one of conditions) if (!this.conditions.has(one.css)) this.conditions.set(one.css, one);
    return [...new Set(conditions.map(({ css }) => this.conditions.get(css)!))];
  }

  private narrow(state: State, added: Condition): State | undefined {
    if (!fits(state.conditions, added)) return undefined;
    const conditions = [...state.conditions, added];
    const css = cssOf(conditions);
    if (this.seen.has(css)) return undefined;
    this.seen.add(css);
    const results = this.results.get(added) ?? new Uint8Array(this.entries.length);
    this.results.set(added, results);
    this.tests += state.matches.length;
    const matches = state.matches.filter((i) => (results[i] ||= added.test(this.entries[i]!) ? 1 : 2) === 1);
    if (matches.length === state.matches.length && state.conditions.length > 0) return undefined;
    return matches.some((i) => this.entries[i]!.role === 'wanted') ? this.stateOf(conditions, matches) : undefined;
  }

  private stateOf(conditions: readonly Condition[], matches: readonly number[]): State {
    const tally = new Tally(this.goal);
    const rivals: number[] = [];
    let at = 0;
    this.examples.forEach(({ wanted }, example) => {
      const [start, roles]: [number, Role[]] = [at, []];
      while (at < matches.length && this.entries[matches[at]!]!.example === example)
        roles.push(this.entries[matches[at++]!]!.role);
      const wrong = tally.add(roles, wanted.length);
      if (wrong >= 0) rivals.push(matches[start + wrong]!);
    });
    const cost = conditions.reduce((sum, one) => sum + one.cost, 0);
    return { conditions, css: cssOf(conditions), cost, matches, tally, rivals: sampleOf(rivals, 2) };
  }
}

const totalCost = ({ cost, tally }: State): number => cost + tally.risk;

/** The most promising selectors for the wanted elements that lie below their scopes. */
export function searchCss(examples: readonly Example[], goal: Goal): Candidate[] {
  const isInside = ({ wanted, scope }: Example): boolean =>
    wanted.some((node) => isElement(node) && (!scope || (node !== scope && holds(scope, node))));
  return examples.some(isInside) ? new Search(examples, goal).run().map(({ css, cost }) => ({ css, cost })) : [];
}
