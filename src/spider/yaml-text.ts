// Reads the YAML or JSON that users type, spiders and config files alike, and finds the line of any part of it.
import {
  CST,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  Lexer,
  Parser,
  LineCounter,
  parseDocument,
  visit,
  type Document,
  type SchemaOptions,
  type YAMLError,
} from 'yaml';
import { messageOf, UsageError } from '../model/errors.js';
import { isLargeInteger } from '../model/json.js';
import { LIMITS } from '../model/limits.js';
import { jsonText } from './json-text.js';

/** The line is never quoted, as it may hold a secret. */
function adviceFor({ code, message }: YAMLError, line: string): string {
  if (code === 'TAB_AS_INDENT') return 'a tab is used to indent. YAML takes spaces only';
  if (code === 'MULTIPLE_DOCS') return 'a second document starts here. Put each in its own file';
  if (code === 'TAG_RESOLVE_FAILED') return `${message}. The file is plain data, so remove the tag or quote the value`;
  if (/^\s*```/.test(line)) return 'this line belongs to Markdown. Remove it, and its twin at the end';
  if (/^\s*\/[/*]/.test(line)) return 'a comment starts with #';
  if (/[\u00a0\u2000-\u200b\u3000]/.test(line))
    return 'this line has a no-break or other unusual space. Type an ordinary one';
  if (/[“”‘’]/.test(line)) return `${message}. The line has curly quotes: use straight ones`;
  return `${message}. Check the indentation and brackets, and put quotes round values that hold # : , * @ [ ] { or }`;
}

/** Building the document recurses, and near the end of the stack V8 may abort the process. Aliases take quadratic time. */
function checkShape(text: string, file: string): void {
  const parser = new Parser();
  let aliases = 0;
  let previous = '';
  function refuse(excess: string): never {
    throw new UsageError(`${file}:${text.slice(0, parser.offset).split('\n').length}: the file ${excess}.`);
  }
  for (const lexeme of new Lexer().lex(text)) {
    Array.from(parser.next(lexeme));
    if (parser.stack.length > LIMITS.itemNesting.value) refuse(`nests deeper than ${LIMITS.itemNesting.value} levels`);
    if (lexeme.startsWith('*') && previous !== CST.SCALAR && ++aliases > LIMITS.declaredAliases.value)
      refuse(`has more than ${LIMITS.declaredAliases.value} aliases`);
    previous = lexeme;
  }
}

/** The first repeated key or unknown alias. The parser's own check of keys takes quadratic time. */
function findFlaw(document: Document): { offset?: number; problem: string } | undefined {
  let flaw: ReturnType<typeof findFlaw>;
  visit(document, {
    Map(_, { items }) {
      const seen = new Set<unknown>();
      const repeated = items
        .map(({ key }) => key)
        .filter(isScalar)
        .find(({ value }) => seen.size === seen.add(value).size);
      if (repeated) flaw = { offset: repeated.range?.[0], problem: 'this key is written twice. Keep one' };
      return flaw && visit.BREAK;
    },
    Alias(_, alias) {
      if (alias.resolve(document)) return undefined;
      const problem = 'YAML reads a value that starts with * as an alias. Put quotes round it';
      flaw = { offset: alias.range?.[0], problem };
      return visit.BREAK;
    },
  });
  return flaw;
}

/** Its errors are `UsageError`s that name the file and the line. */
export class YamlText {
  /** Those that are written as numbers, and read as text to keep their digits. */
  readonly largeIntegers = new Set<string>();
  readonly #lines = new LineCounter();
  readonly #document: Document;

  constructor(
    private readonly text: string,
    private readonly file: string,
    schema: Pick<SchemaOptions, 'schema' | 'customTags'>,
  ) {
    checkShape(text, file);
    const options = { merge: true, prettyErrors: false, resolveKnownTags: false, stringKeys: true, uniqueKeys: false };
    this.#document = parseDocument(text, { ...options, ...schema, lineCounter: this.#lines });
    const [error] = [...this.#document.errors, ...this.#document.warnings];
    if (error) {
      const line = this.#lineAt(error.pos[0]);
      throw new UsageError(`${file}:${line}: ${adviceFor(error, text.split('\n')[line - 1] ?? '')}.`);
    }
    const flaw = findFlaw(this.#document);
    if (flaw) throw new UsageError(`${file}:${this.#lineAt(flaw.offset)}: ${flaw.problem}.`);
    visit(this.#document, {
      Scalar: (_, scalar) => {
        const { value, source = '' } = scalar;
        if (typeof value === 'number' && isLargeInteger(source)) this.largeIntegers.add((scalar.value = source));
      },
    });
  }

  /** Through JSON, so that aliases become copies and one that contains itself is refused. */
  read(reviver?: (key: string, value: unknown) => unknown): unknown {
    // A large file may repeat its parts less often, so that its copies can't fill the heap.
    const maxAliasCount = Math.ceil((16 * LIMITS.declaredSpider.value) / this.text.length);
    try {
      return JSON.parse(jsonText(this.#document.toJS({ maxAliasCount })), reviver);
    } catch (error) {
      throw new UsageError(`${this.file}: ${messageOf(error)}.`);
    }
  }

  /** The line of the part, or of its nearest ancestor that is written. */
  lineOf(path: readonly PropertyKey[]): number {
    let node: unknown = this.#document.contents;
    let offset = this.#document.contents?.range?.[0];
    for (const key of path) {
      if (isAlias(node)) node = node.resolve(this.#document);
      // A lone value stands for a list of one.
      if (typeof key === 'number' && !isSeq(node)) continue;
      const pair = isMap(node) ? node.items.find((item) => isScalar(item.key) && item.key.value === key) : undefined;
      const found: unknown = isSeq(node) ? node.items[Number(key)] : pair?.key;
      if (!isNode(found)) break;
      offset = found.range?.[0] ?? offset;
      node = pair ? pair.value : found;
    }
    return this.#lineAt(offset);
  }

  #lineAt(offset = 0): number {
    return this.#lines.linePos(offset).line;
  }
}
