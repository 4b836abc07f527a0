// Generators of XPath expressions, and of small pages for them to match.
import fc from 'fast-check';

const words = (text) => fc.constantFrom(...text.split(' '));
const template = (parts, ...holes) => fc.tuple(...holes).map((values) => String.raw(parts, ...values));

const NAME = words('div span section');
const AXIS = words(
  'child descendant descendant-or-self parent ancestor ancestor-or-self self following preceding following-sibling preceding-sibling',
);
const TEST = fc.oneof(NAME, NAME, words('* * node() text() comment()'));
const COMPARISON = words('= = != < <= > >=');
const LITERAL = fc.constantFrom("'1'", "'2'", "'x'", "''", "'x y'");
const NUMBER = words('1 1 2 3 0 1.5');

export const { expression, path } = fc.letrec((tie) => {
  const nested = (...choices) => fc.oneof({ maxDepth: 2, depthIdentifier: 'expression' }, ...choices);
  const [path, number, string, boolean, step] = ['path', 'number', 'string', 'boolean', 'step'].map(tie);
  const predicate = nested(NUMBER, words('last() last()-1 position()>1 position()<3'), boolean, boolean, path, number);
  const predicates = fc.array(template`[${predicate}]`, { maxLength: 2 }).map((list) => list.join(''));
  const any = fc.oneof(path, path, number, string, boolean);
  return {
    step: nested(
      fc.oneof(TEST, words('. .. @a @b @*'), template`${AXIS}::${TEST}`),
      template`${TEST}${predicates}`,
      template`${AXIS}::${TEST}${predicates}`,
      template`${AXIS}::${TEST}[${predicate}]`,
    ),
    path: nested(
      fc.oneof(step, template`${step}/${step}`, template`//${step}`),
      template`//${TEST}[${predicate}]`,
      template`//${step}${words('/ //')}${step}`,
      template`(${path})[${predicate}]`,
      template`(${path} | ${path})`,
      template`(${path})${words('/ //')}${step}`,
    ),
    number: nested(
      fc.oneof(NUMBER, words('position() last()')),
      template`${words('count sum number string-length')}(${path})`,
      template`(${number} ${words('+ - * div mod')} ${number})`,
      template`${words('floor ceiling round -')}(${number})`,
    ),
    string: nested(
      fc.oneof(LITERAL, words('string() normalize-space()')),
      template`${words('string normalize-space')}(${any})`,
      template`${words('concat substring-before substring-after')}(${path}, ${string})`,
      template`substring(${path}, ${number}, ${number})`,
      template`translate(${path}, ${LITERAL}, ${LITERAL})`,
    ),
    boolean: nested(
      template`(${path} ${COMPARISON} ${fc.oneof(LITERAL, NUMBER, path)})`,
      // The package orders a boolean and a node-set by number, against the standard.
      template`(${any} ${words('= !=')} ${any})`,
      template`(${fc.oneof(number, string, path)} ${COMPARISON} ${fc.oneof(number, string, path)})`,
      template`(${any} ${words('and or')} ${any})`,
      template`${words('not boolean')}(${any})`,
      template`${words('contains starts-with')}(${path}, ${string})`,
    ),
    expression: fc.oneof(path, template`//node()[${predicate}]`, template`//*[${boolean}]`, template`//*/${step}`, any),
  };
});

const { content } = fc.letrec((tie) => ({
  content: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom('1', '2', 'x', ' x  y ', '<!--1-->'),
    ...Array(3).fill(
      fc
        .tuple(
          NAME,
          fc.constantFrom('', ' a="1"', ' a="2" b="x"', ' b="1"'),
          fc.array(tie('content'), { maxLength: 4 }),
        )
        .map(([name, attributes, inside]) => `<${name}${attributes}>${inside.join('')}</${name}>`),
    ),
  ),
}));

export const page = fc.array(content, { minLength: 2, maxLength: 8 }).map((parts) => parts.join(''));
