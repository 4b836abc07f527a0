// Reads YAML or JSON text into plain data, and finds the line of any part of it.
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
  type YAMLError,
} from 'yaml';
import { messageOf, UsageError } from '../../model/errors.js';
import { LIMITS } from '../../model/limits.js';
import { formatSize } from '../../model/units.js';
import { jsonText } from '../json-text.js';
import type { Path } from '../mistake.js';

export interface SpiderDocument {
  readonly value: unknown;
  /** The line of the part, or of its nearest ancestor that is written. */
  lineOf(path: Path): number;
}

function adviceFor({ code, message }: YAMLError, line: string): string {
  if (code === 'TAB_AS_INDENT') return 'a tab is used to indent. YAML takes spaces only';
  if (code === 'MULTIPLE_DOCS') return 'a second document starts here. Put each spider in its own file';
  if (code === 'TAG_RESOLVE_FAILED') return `${message}. A spider is plain data, so remove the tag or quote the value`;
  if (line.startsWith('```'))
    return 'this line belongs to Markdown, not to the spider. Remove it, and its twin at the end';
  if (/^\s*\/[/*]/.test(line)) return 'a comment starts with #';
  if (/[\u00a0\u2000-\u200b\u3000]/.test(line))
    return 'this line has a no-break or other unusual space. Type an ordinary one';
  if (/[“”‘’]/.test(line)) return `${message}. The line has curly quotes: use straight ones`;
  return `${message}. Check the indentation and brackets, and put quotes round values that hold # : , * [ ] { or }`;
}

/** Building the document recurses, and near the end of the stack V8 may abort the process. Aliases take quadratic time. */
function checkShape(text: string, file: string): void {
  const parser = new Parser();
  let aliases = 0;
  let previous = '';
  function refuse(excess: string): never {
    throw new UsageError(`${file}:${text.slice(0, parser.offset).split('\n').length}: the spider ${excess}.`);
  }
  for (const lexeme of new Lexer().lex(text)) {
    Array.from(parser.next(lexeme));
    if (parser.stack.length > LIMITS.itemNesting.value) refuse(`nests deeper than ${LIMITS.itemNesting.value} levels`);
    if (lexeme.startsWith('*') && previous !== CST.SCALAR && ++aliases > LIMITS.declaredAliases.value)
      refuse(`has more than ${LIMITS.declaredAliases.value} aliases`);
    previous = lexeme;
  }
}

/** Its offset. The parser's own check takes quadratic time. */
function findRepeatedKey(document: Document): number | undefined {
  let offset: number | undefined;
  visit(document, {
    Map(_, { items }) {
      const seen = new Set<unknown>();
      const repeated = items
        .map(({ key }) => key)
        .filter(isScalar)
        .find(({ value }) => seen.size === seen.add(value).size);
      offset = repeated?.range?.[0];
      return offset === undefined ? undefined : visit.BREAK;
    },
  });
  return offset;
}

/** Throws a `UsageError` that names the file and the line. */
export function readDocument(text: string, file: string): SpiderDocument {
  const most = LIMITS.declaredSpider.value;
  if (Buffer.byteLength(text) > most)
    throw new UsageError(`${file} is larger than ${formatSize(most)}. Give long lists of start URLs with --urls.`);

  checkShape(text, file);
  const lineCounter = new LineCounter();
  const options = { lineCounter, merge: true, prettyErrors: false, resolveKnownTags: false, stringKeys: true };
  const document = parseDocument(text, { ...options, schema: 'core', uniqueKeys: false });
  const [problem] = [...document.errors, ...document.warnings];
  if (problem) {
    const { line } = lineCounter.linePos(problem.pos[0]);
    throw new UsageError(`${file}:${line}: ${adviceFor(problem, text.split('\n')[line - 1] ?? '')}.`);
  }

  const repeated = findRepeatedKey(document);
  if (repeated !== undefined)
    throw new UsageError(`${file}:${lineCounter.linePos(repeated).line}: this key is written twice. Keep one.`);

  function lineOf(path: Path): number {
    let node: unknown = document.contents;
    let offset = document.contents?.range[0] ?? 0;
    for (const key of path) {
      if (isAlias(node)) node = node.resolve(document);
      // A lone rule stands for a list of one.
      if (typeof key === 'number' && !isSeq(node)) continue;
      const pair = isMap(node) ? node.items.find((item) => isScalar(item.key) && item.key.value === key) : undefined;
      const found: unknown = isSeq(node) ? node.items[Number(key)] : pair?.key;
      if (!isNode(found)) break;
      offset = found.range?.[0] ?? offset;
      node = pair ? pair.value : found;
    }
    return lineCounter.linePos(offset).line;
  }

  // A large file may repeat its parts less often, so that its copies can't fill the heap.
  const maxAliasCount = Math.ceil((16 * most) / text.length);
  try {
    // Through JSON, so that aliases become copies and one that contains itself is refused.
    return { value: JSON.parse(jsonText(document.toJS({ maxAliasCount }))), lineOf };
  } catch (error) {
    const alias = /Unresolved alias.*: (.*)/.exec(messageOf(error))?.[1];
    if (alias === undefined) throw new UsageError(`${file}: ${messageOf(error)}.`);
    const { line } = lineCounter.linePos(text.indexOf(`*${alias}`));
    throw new UsageError(
      `${file}:${line}: YAML reads *${alias} as an alias. Put quotes round a value that starts with *.`,
    );
  }
}
