import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { Labelled, type Entered } from './form.js';

const USUAL = new Map([
  ['', 'Only when started'],
  ['1h', 'Every hour'],
  ['0 6 * * *', 'Every day at 06:00'],
  ['0 6 * * 1', 'Every Monday at 06:00'],
  ['0 6 1 * *', 'On the first of each month'],
]);
const OTHER = 'other';

export const scheduleText = (schedule: string | null): string =>
  USUAL.get(schedule ?? '') ?? (/^\d+\w+$/.test(schedule!) ? `Every ${schedule}` : schedule!);

export function scheduleIn(entered: Entered): { schedule: string | null; timezone: string | null } {
  const schedule = entered(entered('repeat') === OTHER ? 'schedule' : 'repeat') || null;
  return { schedule, timezone: (schedule && entered('timezone')) || null };
}

/** Controls for a form that reads them with `scheduleIn`. */
export function ScheduleFields({
  schedule,
  timezone,
}: {
  schedule?: string | null;
  timezone?: string | null;
}): JSX.Element {
  const [choice, setChoice] = useState(USUAL.has(schedule ?? '') ? (schedule ?? '') : OTHER);
  return (
    <>
      <Labelled text="Repeat">
        <select name="repeat" value={choice} onChange={(event) => setChoice(event.currentTarget.value)}>
          {[...USUAL].map(([value, text]) => (
            <option value={value}>{text}</option>
          ))}
          <option value={OTHER}>Another schedule…</option>
        </select>
      </Labelled>
      {choice === OTHER && (
        <Labelled text="Schedule" hint="An interval such as 30m or 2d, or a cron expression such as 0 9 * * 1-5.">
          <input name="schedule" required defaultValue={schedule ?? ''} />
        </Labelled>
      )}
      {(choice === OTHER || choice.includes(' ')) && (
        <Labelled text="Time zone">
          <input name="timezone" defaultValue={timezone ?? Intl.DateTimeFormat().resolvedOptions().timeZone} />
        </Labelled>
      )}
    </>
  );
}
