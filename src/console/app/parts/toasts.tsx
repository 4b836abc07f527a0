import type { JSX } from 'preact';
import { Shared, useShared } from '../shared.js';
import { Icon } from './icon.js';

interface Toast {
  readonly text: string;
  readonly tone: 'good' | 'bad';
}

const SHOWN_MS = { good: 4000, bad: 15_000 };
const latest = new Shared<Toast | null>(null);

export function tell(text: string, tone: Toast['tone'] = 'good'): void {
  const toast = { text, tone };
  latest.set(toast);
  setTimeout(() => latest.value === toast && latest.set(null), SHOWN_MS[tone]);
}

export function Toasts(): JSX.Element {
  const toast = useShared(latest);
  return (
    <div role="status">
      {toast && (
        <div class={`toast ${toast.tone}`}>
          <Icon name={toast.tone === 'good' ? 'check' : 'alert'} />
          <span>{toast.text}</span>
          <button class="quiet" aria-label="Dismiss" onClick={() => latest.set(null)}>
            <Icon name="close" />
          </button>
        </div>
      )}
    </div>
  );
}
