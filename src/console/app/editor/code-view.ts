import { autocompletion, closeBrackets } from '@codemirror/autocomplete';
import { defaultKeymap, history, historyKeymap, indentWithTab } from '@codemirror/commands';
import { javascript, javascriptLanguage } from '@codemirror/lang-javascript';
import { yaml } from '@codemirror/lang-yaml';
import { bracketMatching, HighlightStyle, indentOnInput, syntaxHighlighting } from '@codemirror/language';
import { lintGutter, setDiagnostics } from '@codemirror/lint';
import { searchKeymap } from '@codemirror/search';
import { EditorView, highlightActiveLine, keymap, lineNumbers } from '@codemirror/view';
import { tags } from '@lezer/highlight';
import type { Shape } from '../../../protocol/routes.js';
import { languageOf, type Draft } from '../workbench/draft.js';
import { completeCode } from './code-completion.js';
import { completeYaml } from './yaml-completion.js';

const COLOURS = HighlightStyle.define([
  { tag: [tags.propertyName, tags.function(tags.variableName)], color: 'var(--accent-text)' },
  { tag: [tags.string, tags.regexp], color: 'var(--good)' },
  { tag: [tags.keyword, tags.typeName], color: 'var(--pink)' },
  { tag: [tags.number, tags.bool, tags.null], color: 'var(--warn)' },
  { tag: [tags.comment, tags.punctuation], color: 'var(--muted)' },
]);

const THEME = EditorView.theme({
  '&': { height: '100%', fontSize: '13px' },
  '&.cm-focused': { outline: 'none' },
  '.cm-scroller': { fontFamily: 'var(--mono)', lineHeight: '1.65' },
  '.cm-content': { caretColor: 'var(--text)', padding: '10px 0' },
  '.cm-gutters': { background: 'var(--sunken)', color: 'var(--muted)', border: 'none' },
  '.cm-activeLine': { background: '#8881' },
  '.cm-tooltip, .cm-panels': { background: 'var(--surface)', color: 'var(--text)', border: '1px solid var(--line)' },
});

/** In a shadow root CodeMirror builds its style sheets by script, so the policy need allow no inline style. */
export function openCodeView(host: HTMLElement, { file, text }: Draft, change: (text: string) => void): EditorView {
  const root = host.attachShadow({ mode: 'open' });
  const language = languageOf(file);
  return new EditorView({
    root,
    parent: root,
    doc: text,
    extensions: [
      language === 'YAML' || language === 'JSON'
        ? [yaml(), autocompletion({ override: [completeYaml] })]
        : [
            javascript({ typescript: true }),
            javascriptLanguage.data.of({ autocomplete: completeCode }),
            autocompletion(),
          ],
      [lineNumbers(), lintGutter(), highlightActiveLine(), syntaxHighlighting(COLOURS), THEME],
      [history(), indentOnInput(), bracketMatching(), closeBrackets()],
      keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap, indentWithTab]),
      EditorView.contentAttributes.of({ 'aria-label': 'The spider. Press Escape, then Tab, to leave.' }),
      EditorView.updateListener.of(({ docChanged, state }) => docChanged && change(state.sliceDoc())),
    ],
  });
}

export function showMistakes(view: EditorView, mistakes: Shape<'Checked'>['mistakes']): void {
  const { doc } = view.state;
  const diagnostics = mistakes.map(({ message, line, column }) => {
    const { from, to } = doc.line(Math.min(Math.max(1, line ?? 1), doc.lines));
    return { message, severity: 'error' as const, from: Math.min(from + (column ?? 1) - 1, to), to };
  });
  view.dispatch(setDiagnostics(view.state, diagnostics));
}
