// Changes a spider's text in place, so that its comments, order and layout stay as the user wrote them.
import { isDeepStrictEqual } from 'node:util';
import { isMap, isScalar, isSeq, type Node, type Pair, parseDocument, stringify, type YAMLMap } from 'yaml';
import { readDocument } from '../../../src/spider/declared/document.js';

type Members = Record<string, unknown>;
type Member = Pair<Node, Node>;
type Edit = readonly [start: number, end: number, text: string];

const SELECTORS = ['css', 'xpath', 'path', 'auto'];

const isObject = (value: unknown): value is Members => typeof value === 'object' && value !== null;
const nameOf = ({ key }: Member): string => String(isScalar(key) ? key.value : '');

/** On one line, and safe inside brackets too. */
function inline(value: unknown, isJson: boolean): string {
  if (isJson) return JSON.stringify(value);
  return stringify([value], {
    collectionStyle: 'flow',
    lineWidth: 0,
    singleQuote: true,
    aliasDuplicateObjects: false,
  }).slice(2, -3);
}

class Editor {
  constructor(
    private readonly text: string,
    private readonly isJson: boolean,
  ) {}

  /** The first edit on the way from `now` to `wanted`. An alias is written out, as its anchor may have other users. */
  editOf(node: Node, now: unknown, wanted: unknown): Edit {
    if (isSeq<Node>(node) && Array.isArray(now) && Array.isArray(wanted)) {
      const i = now.findIndex((member, at) => !isDeepStrictEqual(member, wanted[at]));
      return this.editOf(node.items[i]!, now[i], wanted[i]);
    }
    return (
      (isMap<Node, Node>(node) && isObject(now) && isObject(wanted) && this.editMap(node, now, wanted)) ||
      this.replace(node, wanted)
    );
  }

  private editMap(map: YAMLMap<Node, Node>, now: Members, wanted: Members): Edit | undefined {
    const written = new Map(map.items.map((member) => [nameOf(member), member]));
    const differs = (name: string): boolean => !isDeepStrictEqual(now[name], wanted[name]);
    const changed = [...written.keys()].find((name) => Object.hasOwn(wanted, name) && differs(name));
    if (changed !== undefined) return this.editOf(written.get(changed)!.value!, now[changed], wanted[changed]);
    const added = Object.keys(wanted).filter(differs);
    const removed = Object.keys(now).filter((name) => !Object.hasOwn(wanted, name));
    // What a merge brings in can't be taken out.
    if (removed.some((name) => !written.has(name))) return undefined;
    const [oldKind, newKind] = [removed, added].map((names) => names.find((name) => SELECTORS.includes(name)));
    if (oldKind && newKind) return this.replace(written.get(oldKind)!.key, newKind);
    if (added.length === 0) return this.remove(map, written.get(removed[0]!)!);
    return this.add(map, `${inline(added[0], this.isJson)}: ${inline(wanted[added[0]!], this.isJson)}`);
  }

  /** A block's range takes in the line break after it. */
  private endOf({ range }: Node): number {
    return range![0] + this.text.slice(range![0], range![1]).trimEnd().length;
  }

  private replace(node: Node, value: unknown): Edit {
    return [node.range![0], this.endOf(node), inline(value, this.isJson)];
  }

  private add({ flow, items }: YAMLMap<Node, Node>, member: string): Edit {
    const end = this.endOf(items.at(-1)!.value!);
    if (flow) return [end, end, `, ${member}`];
    const start = items[0]!.key.range![0];
    const indent = ' '.repeat(start - this.text.lastIndexOf('\n', start) - 1);
    const lineEnd = end + this.text.slice(end).search(/\r?\n|$/);
    return [lineEnd, lineEnd, `${this.text.includes('\r\n') ? '\r\n' : '\n'}${indent}${member}`];
  }

  private remove({ flow, items }: YAMLMap<Node, Node>, member: Member): Edit {
    const [start, end] = [member.key.range![0], this.endOf(member.value!)];
    const after = this.text.slice(end);
    if (flow && member === items.at(-1))
      return [start - /(?:,\s*)?$/.exec(this.text.slice(0, start))![0].length, end, ''];
    return [start, end + (flow ? /^\s*,?\s*/ : /^\s*/).exec(after)![0].length, ''];
  }
}

/** The text, changed so that it reads as `wanted`. That differs from it only inside rules. */
export function rewrite(original: string, file: string, wanted: unknown): string {
  const isJson = /\.json$/i.test(file);
  for (let text = original; ;) {
    const now = readDocument(text, file).value;
    if (isDeepStrictEqual(now, wanted)) return text;
    const [start, end, replacement] = new Editor(text, isJson).editOf(parseDocument(text).contents!, now, wanted);
    const edited = text.slice(0, start) + replacement + text.slice(end);
    if (edited === text) throw new Error(`${file} could not be written anew`);
    text = edited;
  }
}
