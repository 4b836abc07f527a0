import type { ComponentChildren, JSX } from 'preact';
import { useEffect } from 'preact/hooks';

interface Props {
  readonly title: string;
  readonly beside?: ComponentChildren;
  readonly below?: ComponentChildren;
  /** The screen's actions. */
  readonly children?: ComponentChildren;
}

export function Heading({ title, beside, below, children }: Props): JSX.Element {
  useEffect(() => void (document.title = `${title} · crawld`), [title]);
  return (
    <header class="heading">
      <div>
        <div class="row">
          <h1>{title}</h1>
          {beside}
        </div>
        {below && <p class="muted">{below}</p>}
      </div>
      <div class="row">{children}</div>
    </header>
  );
}
