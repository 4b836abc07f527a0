// An inferred spider as the text of its file.
import { Document, isMap, isScalar, type Pair, visit, type YAMLMap } from 'yaml';
import { SCHEMA } from './starters.js';

export interface ProposedSpider {
  readonly name: string;
  /** It has no braces, which would be a range or a param. */
  readonly url: string;
  readonly settings?: object;
  readonly steps: Readonly<Record<string, object>>;
}

const STEP_COMMENTS: Readonly<Record<string, string>> = {
  list: ' Each page of the list.',
  detail: " Each record's own page. What the list says of the record comes as data.",
};

const pairsOf = (node: unknown): Pair[] => (isMap(node) ? node.items : []);

function asYaml(spider: object): string {
  const document = new Document(spider, { aliasDuplicateObjects: false });
  document.commentBefore = ` yaml-language-server: $schema=${SCHEMA}`;
  for (const { key } of pairsOf(document.get('steps')))
    if (isScalar(key)) key.commentBefore = STEP_COMMENTS[String(key.value)];
  const onOneLine = (rule: unknown): void => void (isMap(rule) && (rule.flow = true));
  visit(document, {
    Pair(_, { key, value }) {
      const name = isScalar(key) ? key.value : undefined;
      if (name === 'next' || name === 'each' || name === 'table') onOneLine(value);
      if (name !== 'fields' && name !== 'data') return undefined;
      for (const field of (value as YAMLMap).items) {
        // Plain text stands for a rule that is only a CSS selector.
        const [only, other] = pairsOf(field.value);
        if (!other && isScalar(only?.key) && only.key.value === 'css') field.value = only.value;
        else onOneLine(field.value);
      }
      return visit.SKIP;
    },
  });
  return document.toString({ lineWidth: 0, singleQuote: true });
}

/** `ending` is that of the file: `.json`, `.yaml` or `.yml`. */
export function proposedText(ending: string, { name, url, settings, steps }: ProposedSpider): string {
  const spider = { name, start: url, settings, steps };
  return ending === '.json' ? `${JSON.stringify({ $schema: SCHEMA, ...spider }, null, 2)}\n` : asYaml(spider);
}
