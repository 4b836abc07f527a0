// Shows a crawled page. The sandbox allows no script, form, pop-up or download, and the policy no request.
// It shares the console's origin only so that the console can reach in; with no script, nothing can reach out.
import type { JSX } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { clipped } from '../wording.js';
import { addSheet, applyAssets } from './assets.js';
import { copyInto, type Copy } from './copy.js';
import { POINTED, Pointer } from './pointing.js';
import { textOf, type PageTree } from './tree.js';

export type Marks = ReadonlyMap<Element, 'row' | 'field' | 'follow' | 'next' | 'download'>;

interface Props {
  readonly title: string;
  readonly tree: PageTree;
  readonly marks?: Marks;
  /** With it, elements can be chosen, and the page's styles and images are fetched. */
  readonly pick?: (source: Element) => void;
}

const BLANK = `<!doctype html><meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:">`;
const MARK = 'data-crawld-mark';
const COLOURS = { field: '#4f46e5', follow: '#059669', next: '#d97706', download: '#db2777' };

const PICKING_STYLE = `
  * { cursor: crosshair !important; pointer-events: auto !important }
  html, body { overflow: visible !important }
  :where(img:not([src])) { display: inline-block; min-width: 32px; min-height: 32px; background: #8882 }
  [${MARK}=row] { outline: 1px dashed #4f46e588 !important }
  ${Object.entries(COLOURS)
    .map(
      ([mark, colour]) =>
        `[${MARK}=${mark}] { outline: 1.5px solid ${colour} !important; outline-offset: -1px; background-color: ${colour}22 !important }`,
    )
    .join('\n')}
  [${POINTED}] { outline: 2px solid #0ea5e9 !important; background-color: #0ea5e922 !important }`;

export function PageFrame({ title, tree, marks, pick }: Props): JSX.Element {
  const [frame, setFrame] = useState<Document>();
  const [copy, setCopy] = useState<Copy>();
  const [pointed, setPointed] = useState<Element>();
  const pointer = useRef<Pointer>(null);
  const latestPick = useRef(pick);
  latestPick.current = pick;

  useLayoutEffect(() => {
    if (!frame) return;
    const leaving = new AbortController();
    const made = copyInto(frame, tree);
    frame.adoptedStyleSheets = [];
    void applyAssets(frame, tree, made, pick && leaving.signal);
    const options = { signal: leaving.signal };
    for (const kind of ['click', 'auxclick', 'dragstart'])
      frame.addEventListener(kind, (event) => event.preventDefault(), options);
    if (pick) {
      addSheet(frame, PICKING_STYLE);
      pointer.current = new Pointer(frame.documentElement, made, (source) => latestPick.current?.(source), setPointed);
    }
    setCopy(made);
    return () => leaving.abort();
  }, [frame, tree]);

  useEffect(() => {
    for (const [source, mark] of marks ?? []) copy?.shownOf.get(source)?.setAttribute(MARK, mark);
    return () => marks?.forEach((_, source) => copy?.shownOf.get(source)?.removeAttribute(MARK));
  }, [copy, marks]);

  const keyboard =
    pick &&
    ({ tabIndex: 0, role: 'application', 'aria-label': 'The page. Arrow keys move, and Enter picks.' } as const);
  return (
    <div class="frame" {...keyboard} onKeyDown={(event) => pointer.current?.press(event)}>
      <iframe
        title={title}
        sandbox="allow-same-origin"
        srcdoc={BLANK}
        tabIndex={pick && -1}
        onLoad={({ currentTarget }) => setFrame(currentTarget.contentDocument ?? undefined)}
      />
      <output>{pointed && `${pointed.localName} · ${clipped(textOf(pointed), 80)}`}</output>
    </div>
  );
}
