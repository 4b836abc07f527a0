// Markup that a browser wrote of a tree that scripts had built. HTML's rules would take such a tree apart, as by ending a
// `p` at a `div`. Every end tag is there, so it is read as it is written.
import type { Token } from 'parse5';
import { DocumentNode, Draft } from './document.js';
import { parse5 } from './library.js';
import { TreeNode } from './node.js';
import { RAW_TEXT, tagNamed, VOID } from './tags.js';

/** Ends such markup. */
export const AS_BUILT = '<!--crawld: nested as written-->';

const HOLDS_HTML = /^(?:foreignobject|desc|title|m[ions]|mtext)$/;

export function parseAsBuilt(source: string): DocumentNode {
  const { Tokenizer, TokenizerMode } = parse5();
  const draft = new Draft();
  draft.quirks = true;
  const open = [draft.root];
  /** So that a stray end tag costs no search. */
  const openCounts = new Map<string, number>();
  const countOpen = (name: string, change: number): unknown =>
    openCounts.set(name, (openCounts.get(name) ?? 0) + change);
  const holder = (): TreeNode => draft.templates.get(open.at(-1)!) ?? open.at(-1)!;

  function onStartTag({ tagName: name, attrs }: Pick<Token.TagToken, 'tagName' | 'attrs'>): void {
    // Selectors count on this one.
    if (name === 'tr' && holder().name === 'table') onStartTag({ tagName: 'tbody', attrs: [] });
    const parent = holder();
    const language = name === 'svg' || name === 'math' ? name : HOLDS_HTML.test(parent.name) ? 'html' : parent.language;
    const element = new TreeNode(
      'element',
      name,
      '',
      attrs.flatMap((one) => [one.name, one.value]),
      language,
    );
    draft.countElement();
    parent.insert(element);
    const traits = language === 'html' ? tagNamed(name).traits : 0;
    if (traits & VOID) return;
    open.push(element);
    countOpen(name, 1);
    if (name === 'template') draft.templates.set(element, new TreeNode('root'));
    if (traits & RAW_TEXT && !/^(?:title|textarea|noscript)$/.test(name))
      tokenizer.state = name === 'script' ? TokenizerMode.SCRIPT_DATA : TokenizerMode.RAWTEXT;
  }
  function onEndTag({ tagName }: Token.TagToken): void {
    if (!openCounts.get(tagName)) return;
    for (let closed = ''; closed !== tagName;) countOpen((closed = open.pop()!.name), -1);
  }
  const onCharacter = ({ chars }: Token.CharacterToken): void => holder().insertText(chars);

  const tokenizer = new Tokenizer(
    {},
    {
      onStartTag,
      onEndTag,
      onCharacter,
      onWhitespaceCharacter: onCharacter,
      onComment: ({ data }) => holder().insert(new TreeNode('comment', '', data)),
      onDoctype: () => void (draft.quirks = false),
      onNullCharacter() {},
      onEof() {},
    },
  );
  tokenizer.write(source, true);
  return new DocumentNode(draft, false);
}
