// An inferred spider as the text of its file.
import { Document, isMap, isScalar, type Pair, visit } from 'yaml';

export interface ProposedSpider {
  readonly name: string;
  /** It has no braces, which would be a range or a param. */
  readonly url: string;
  readonly settings?: object;
  readonly login?: object;
  readonly steps: Readonly<Record<string, object>>;
}

const STEP_COMMENTS: Readonly<Record<string, string>> = {
  list: ' Each page of the list.',
  detail: " Each record's own page. What the list says of the record comes as data.",
};

export const pairsOf = (node: unknown): Pair[] => (isMap(node) ? node.items : []);

export const LAYOUT = { lineWidth: 0, singleQuote: true };

/** Each rule on a line of its own. */
export function laidOut(spider: unknown): Document {
  const document = new Document(spider, { aliasDuplicateObjects: false });
  const onOneLine = (rule: unknown): void => void (isMap(rule) && (rule.flow = true));
  visit(document, {
    Pair(_, { key, value }) {
      const name = isScalar(key) ? key.value : undefined;
      if (/^(?:next|each|table|render|expired|download)$/.test(String(name))) onOneLine(value);
      if ((name !== 'fields' && name !== 'data') || !isMap(value)) return undefined;
      for (const field of value.items) {
        // Plain text stands for a rule that is only a CSS selector.
        const [only, other] = pairsOf(field.value);
        if (!other && isScalar(only?.key) && only.key.value === 'css') field.value = only.value;
        else onOneLine(field.value);
      }
      return visit.SKIP;
    },
  });
  return document;
}

function asYaml(spider: Pick<ProposedSpider, 'steps'>): string {
  const document = laidOut(spider);
  const isList = ['follow', 'each', 'table'].some((key) => key in spider.steps.list!);
  for (const { key } of pairsOf(document.get('steps')))
    if (isScalar(key) && isList) key.commentBefore = STEP_COMMENTS[String(key.value)];
  return document.toString(LAYOUT);
}

/** `ending` is that of the file: `.json`, `.yaml` or `.yml`. */
export function proposedText(ending: string, { name, url, settings, login, steps }: ProposedSpider): string {
  const spider = { name, start: url, settings, login, steps };
  return ending === '.json' ? `${JSON.stringify(spider, null, 2)}\n` : asYaml(spider);
}
