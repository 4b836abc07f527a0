// The builder's view of a YAML spider. The text is the only state: edits keep its comments and all that the builder doesn't know.
import { isCollection, isMap, isScalar, isSeq, parseDocument, type Document } from 'yaml';
import { unusedName } from '../wording.js';
import type { Selector } from './selectors.js';

export interface Field extends Selector {
  readonly type?: string;
  readonly attr?: string;
  readonly regex?: string;
  readonly from?: string;
  readonly many?: boolean;
  readonly required?: boolean;
}

export interface Rule extends Selector {
  readonly each?: string | Selector;
  readonly step?: string;
  readonly data?: object;
}

export type RuleKind = 'follow' | 'next' | 'download';
type Path = readonly (string | number)[];

/** Where a step's fields are written. A step that leads on to detail pages hands them over, so that both make one row. */
interface Home {
  readonly each: Path;
  readonly fields: Path;
  readonly handedTo?: string;
}

const spelledOut = <Written extends Selector>(written: string | Written | null): Written =>
  (typeof written === 'string' ? { css: written } : (written ?? {})) as Written;
const shortened = (written: Selector): unknown => (Object.keys(written).join() === 'css' ? written.css : written);
const withoutBlanks = <Value extends object>(value: Value): Value =>
  Object.fromEntries(Object.entries(value).filter(([, one]) => one !== undefined)) as Value;

export class SpiderDocument {
  readonly #document: Document;

  /** Throws if the text is no YAML with steps. */
  constructor(text: string) {
    this.#document = parseDocument(text);
    const [mistake] = this.#document.errors;
    if (mistake) throw new Error(mistake.message.split('\n')[0]);
    if (this.steps.length === 0) throw new Error('It has no steps.');
  }

  get text(): string {
    return this.#document.toString({ lineWidth: 0, singleQuote: true });
  }

  get steps(): string[] {
    return Object.keys(this.#read<object>(['steps']) ?? {});
  }

  option<Value>(step: string, name: string): Value | undefined {
    return this.#read(['steps', step, name]);
  }

  setOption(step: string, name: string, value: unknown): void {
    this.#write(['steps', step, name], value);
  }

  each(step: string): Selector | undefined {
    const written = this.#read<string | Selector>(this.#homeOf(step).each);
    return written === undefined ? undefined : spelledOut(written);
  }

  setEach(step: string, each: Selector | undefined): void {
    const path = this.#homeOf(step).each;
    const isNew = each && !this.each(step);
    this.#write(path, each && shortened(withoutBlanks(each)));
    // It reads best above the fields that it governs.
    const owner = this.#document.getIn(path.slice(0, -1));
    if (isNew && isMap(owner)) owner.items.unshift(owner.items.pop()!);
  }

  handedTo(step: string): string | undefined {
    return this.#homeOf(step).handedTo;
  }

  fields(step: string): Map<string, Field> {
    const written = this.#read<Record<string, string | Field>>(this.#homeOf(step).fields) ?? {};
    return new Map(Object.entries(written).map(([name, field]) => [name, spelledOut(field)]));
  }

  setField(step: string, name: string, field: Field): void {
    this.#write([...this.#homeOf(step).fields, name], shortened(withoutBlanks(field)));
  }

  addField(step: string, wanted: string, field: Field): string {
    const chain = this.#chainFrom(step);
    const name = unusedName(
      wanted,
      chain.flatMap((one) => [...this.fields(one).keys()]),
    );
    for (const one of chain) this.setField(one, name, one === step ? field : { from: `data.${name}` });
    return name;
  }

  renameField(step: string, name: string, next: string): void {
    if (next === '' || this.#chainFrom(step).some((one) => this.fields(one).has(next)))
      throw new Error(next ? `There is a column "${next}" already.` : 'A column needs a name.');
    const { fields, handedTo } = this.#homeOf(step);
    const map = this.#document.getIn(fields);
    const pair = isMap(map) ? map.items.find(({ key }) => String(isScalar(key) ? key.value : key) === name) : undefined;
    if (pair) pair.key = this.#document.createNode(next);
    this.#rekey(step, name, [next]);
    for (const [heir, field] of this.#heirsOf(handedTo, name)) {
      this.setField(handedTo!, heir, { ...field, from: `data.${next}` });
      if (heir === name) this.renameField(handedTo!, name, next);
    }
  }

  removeField(step: string, name: string): void {
    const { fields, handedTo } = this.#homeOf(step);
    for (const [heir] of this.#heirsOf(handedTo, name)) this.removeField(handedTo!, heir);
    this.#write([...fields, name], undefined);
    this.#rekey(step, name, []);
    if (this.fields(step).size > 0) return;
    if (handedTo === undefined) this.setEach(step, undefined);
    this.#write(fields, undefined);
  }

  rules(step: string, kind: RuleKind): Rule[] {
    return [this.option<string | Rule | (string | Rule)[]>(step, kind) ?? []].flat().map((rule) => spelledOut(rule));
  }

  addRule(step: string, kind: RuleKind, rule: Rule): void {
    const [path, count] = [['steps', step, kind], this.rules(step, kind).length];
    if (kind === 'next' || count === 0) return this.#write(path, shortened(withoutBlanks(rule)));
    if (!isSeq(this.#document.getIn(path)))
      this.#document.setIn(path, this.#document.createNode([this.#document.getIn(path, true)]));
    this.#write([...path, count], shortened(withoutBlanks(rule)));
  }

  changeRule(step: string, kind: RuleKind, at: number, change: Rule): void {
    const path = this.#pathOfRule(step, kind, at);
    if (!isMap(this.#document.getIn(path))) this.#write(path, this.rules(step, kind)[at]);
    for (const [name, value] of Object.entries(change)) this.#write([...path, name], value);
  }

  /** Adds a step for the pages that the links lead to. The fields so far go with the links. */
  addDetailStep(step: string, links: Selector): void {
    const detail = unusedName('detail', this.steps);
    const [fields, each] = [this.fields(step), this.each(step)];
    for (const moved of ['each', 'fields', 'key']) this.setOption(step, moved, undefined);
    this.#document.setIn(['steps', detail], this.#document.createNode({}));
    this.addRule(step, 'follow', { each: each && (shortened(each) as Selector), ...links, step: detail });
    for (const [name, field] of fields) this.addField(step, name, field);
    this.addField(detail, 'url', { from: 'url' });
  }

  removeRule(step: string, kind: RuleKind, at: number): void {
    const [rules, handedTo, fields, each] = [
      this.rules(step, kind),
      this.handedTo(step),
      this.fields(step),
      this.each(step),
    ];
    const { step: target, data } = rules[at]!;
    this.#write(rules.length === 1 ? ['steps', step, kind] : this.#pathOfRule(step, kind, at), undefined);
    if (target !== undefined) this.#dropIfUnreached(target);
    if (kind !== 'follow' || !data || target !== handedTo || this.handedTo(step) !== undefined) return;
    this.setEach(step, each);
    for (const [name, field] of fields) this.setField(step, name, field);
  }

  #dropIfUnreached(step: string): void {
    const targetsOf = (one: string): (string | undefined)[] =>
      [...this.rules(one, 'follow'), ...this.rules(one, 'next')].map((rule) => rule.step);
    const reached = this.steps.some((other) => other !== step && targetsOf(other).includes(step));
    if (reached || this.steps.indexOf(step) < 1 || this.option(step, 'match')) return;
    const below = targetsOf(step);
    this.#write(['steps', step], undefined);
    for (const one of below) if (one !== undefined) this.#dropIfUnreached(one);
  }

  #pathOfRule(step: string, kind: RuleKind, at: number): Path {
    return isSeq(this.#document.getIn(['steps', step, kind])) ? ['steps', step, kind, at] : ['steps', step, kind];
  }

  /** The place among the step's `follow` rules of the one that holds its fields, or -1. */
  carrierOf(step: string): number {
    if (this.option(step, 'fields')) return -1;
    return this.rules(step, 'follow').findIndex(
      (rule) => this.steps.indexOf(rule.step ?? '') > this.steps.indexOf(step),
    );
  }

  #homeOf(step: string): Home {
    const at = this.carrierOf(step);
    if (at < 0) return { each: ['steps', step, 'each'], fields: ['steps', step, 'fields'] };
    const rule = this.#pathOfRule(step, 'follow', at);
    return { each: [...rule, 'each'], fields: [...rule, 'data'], handedTo: this.rules(step, 'follow')[at]!.step };
  }

  #chainFrom(step: string | undefined): string[] {
    return step === undefined ? [] : [step, ...this.#chainFrom(this.handedTo(step))];
  }

  #heirsOf(step: string | undefined, name: string): [string, Field][] {
    return step === undefined ? [] : [...this.fields(step)].filter(([, { from }]) => from === `data.${name}`);
  }

  #rekey(step: string, name: string, replacement: string[]): void {
    const key = [this.option<string | string[]>(step, 'key') ?? []].flat();
    const next = key.flatMap((one) => (one === name ? replacement : [one]));
    if (key.includes(name)) this.setOption(step, 'key', next.length > 1 ? next : next[0]);
  }

  #read<Value>(path: Path): Value | undefined {
    const node = this.#document.getIn(path);
    return ((isCollection(node) ? node.toJS(this.#document) : node) ?? undefined) as Value | undefined;
  }

  #write(path: Path, value: unknown): void {
    if (value === undefined) return void (this.#document.hasIn(path) && this.#document.deleteIn(path));
    const isLeaf = typeof value === 'object' && Object.values(value!).every((one) => typeof one !== 'object');
    for (const depth of [2, path.length - 1]) {
      // A step may be written as nothing, or as `{}`. What grows is laid out as a block.
      const parent = this.#document.getIn(path.slice(0, depth), true);
      if (isScalar(parent)) this.#document.setIn(path.slice(0, depth), this.#document.createNode({}));
      else if (isMap(parent) && parent.items.length === 0) parent.flow = false;
    }
    const owner = this.#document.getIn(path.slice(0, -2));
    if (isMap(owner) && path.at(-2) === 'data') owner.flow = false;
    this.#document.setIn(path, this.#document.createNode(value, { flow: isLeaf }));
  }
}
