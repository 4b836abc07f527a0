import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { ask, list } from '../api.js';
import { useLoading } from '../loading.js';
import { Button } from '../parts/button.js';
import { Dialog } from '../parts/dialog.js';
import { Loaded } from '../parts/states.js';

export function Versions({
  name,
  restore,
  close,
}: {
  name: string;
  restore: (text: string) => void;
  close: () => void;
}): JSX.Element {
  const [version, setVersion] = useState<number>();
  const versions = useLoading(() => list('spiderVersions', { name }), [name]);
  const shown = useLoading(() => ask('spider', { name, version }), [name, version]);
  return (
    <Dialog wide title={`Versions of ${name}`} close={close}>
      <div class="stack">
        <div class="toolbar">
          <select aria-label="Version" onChange={(event) => setVersion(Number(event.currentTarget.value))}>
            {versions.value?.toReversed().map((one) => (
              <option value={one.version}>{`Version ${one.version}, ${new Date(one.savedAt).toLocaleString()}`}</option>
            ))}
          </select>
          <Button look="primary" disabled={shown.busy || !shown.value} act={() => restore(shown.value!.text)}>
            Restore this version
          </Button>
        </div>
        <Loaded from={shown}>{({ text }) => <pre tabIndex={0}>{text}</pre>}</Loaded>
      </div>
    </Dialog>
  );
}
