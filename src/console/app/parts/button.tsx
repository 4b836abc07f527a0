import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import { messageOf } from '../api.js';
import { Icon, type IconName } from './icon.js';
import { tell } from './toasts.js';

interface Props {
  /** While a promise that it gives is open, the button waits. A failure is told to the user. */
  readonly act: () => unknown;
  readonly look?: 'primary' | 'quiet' | 'danger';
  readonly icon?: IconName;
  /** For a button whose text doesn't say enough by itself. */
  readonly label?: string;
  readonly disabled?: boolean;
  readonly children?: ComponentChildren;
}

export function Button({ act, look, icon, label, disabled, children }: Props): JSX.Element {
  const [busy, setBusy] = useState(false);
  async function press(): Promise<void> {
    if (busy) return;
    setBusy(true);
    try {
      await act();
    } catch (error) {
      tell(messageOf(error), 'bad');
    }
    setBusy(false);
  }
  return (
    <button
      type="button"
      class={look}
      aria-label={label}
      title={label}
      aria-busy={busy}
      disabled={disabled}
      onClick={() => void press()}
    >
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}
