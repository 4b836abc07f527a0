// The columns and links of one step, with what can be changed about each.
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { Button } from '../parts/button.js';
import { Labelled } from '../parts/form.js';
import type { Field, SpiderDocument, RuleKind } from './spider-document.js';
import type { Selector } from './selectors.js';

interface Props {
  readonly spider: SpiderDocument;
  readonly step: string;
  readonly edit: (change: (spider: SpiderDocument) => void) => void;
}

const TYPES = { text: 'Text', number: 'Number', date: 'Date', url: 'Address', markdown: 'Markdown', html: 'HTML' };
const RULE_TITLES: Record<RuleKind, string> = { follow: 'Follow', next: 'Next page', download: 'Save files' };
const PAGE_COUNTS = [2, 3, 5, 10, 50, 100];

const textOf = ({ css, xpath }: Selector): string => css ?? xpath ?? '';
const selectorFrom = (text: string | undefined): Selector =>
  /^(\.?\/|\()/.test(text ?? '') ? { css: undefined, xpath: text } : { css: text, xpath: undefined };

const Text = (props: { label: string; value?: string; change: (text: string | undefined) => void }): JSX.Element => (
  <input
    key={props.value}
    aria-label={props.label}
    spellcheck={false}
    defaultValue={props.value ?? ''}
    onChange={({ currentTarget }) => props.change(currentTarget.value.trim() || undefined)}
  />
);

const Tick = (props: {
  text: string;
  on: boolean | undefined;
  change: (on: true | undefined) => void;
}): JSX.Element => (
  <label class="tick">
    <input
      type="checkbox"
      checked={props.on ?? false}
      onChange={({ currentTarget }) => props.change(currentTarget.checked || undefined)}
    />
    {props.text}
  </label>
);

function Column({ spider, step, edit, name, field }: Props & { name: string; field: Field }): JSX.Element {
  const [open, setOpen] = useState(false);
  const change = (part: Field): void => edit((next) => next.setField(step, name, { ...field, ...part }));
  const textOption = (label: string, value: string | undefined, part: (text?: string) => Field): JSX.Element => (
    <Labelled text={label}>
      <Text label={label} value={value} change={(text) => change(part(text))} />
    </Labelled>
  );
  return (
    <li class="rule field">
      <div class="line">
        <Text
          label={`Name of the column ${name}`}
          value={name}
          change={(text = '') => edit((next) => next.renameField(step, name, text))}
        />
        {field.from === undefined && (
          <select
            aria-label={`Type of ${name}`}
            value={field.type ?? 'text'}
            onChange={({ currentTarget: { value } }) => change({ type: value === 'text' ? undefined : value })}
          >
            {Object.entries(TYPES).map(([type, text]) => (
              <option value={type}>{text}</option>
            ))}
          </select>
        )}
        <Button look="quiet" icon="sliders" label={`Options of ${name}`} act={() => setOpen(!open)} />
        <Button
          look="quiet"
          icon="close"
          label={`Remove the column ${name}`}
          act={() => edit((next) => next.removeField(step, name))}
        />
      </div>
      <code>
        {field.from?.replace(/^data\..*/, 'from the page before').replace(/^url$/, "the page's address") ??
          (textOf(field) || 'the whole row')}
      </code>
      {open && (
        <div class="stack">
          {field.from === undefined && textOption('Selector', textOf(field), selectorFrom)}
          {field.from === undefined && textOption('Attribute to read', field.attr, (attr) => ({ attr }))}
          {textOption('Pattern to keep', field.regex, (regex) => ({ regex }))}
          <Tick text="Take every match" on={field.many} change={(many) => change({ many })} />
          <Tick text="Fail the page if it is empty" on={field.required} change={(required) => change({ required })} />
          {spider.handedTo(step) === undefined && (
            <Tick
              text="It identifies the row"
              on={spider.option(step, 'key') === name}
              change={(on) => edit((next) => next.setOption(step, 'key', on && name))}
            />
          )}
        </div>
      )}
    </li>
  );
}

function PageCount({ spider, step, edit }: Props): JSX.Element {
  const most = spider.option<number>(step, 'listingPages');
  return (
    <select
      aria-label="How many pages"
      value={most ?? ''}
      onChange={({ currentTarget: { value } }) =>
        edit((next) => next.setOption(step, 'listingPages', Number(value) || undefined))
      }
    >
      <option value="">To the last page</option>
      {[...new Set([...PAGE_COUNTS, most ?? 2])].map((count) => (
        <option value={count}>At most {count} pages</option>
      ))}
    </select>
  );
}

export function Panel(
  props: Props & { open: (step: string) => void; reachable: (step: string) => boolean },
): JSX.Element {
  const { spider, step, edit, open, reachable } = props;
  const [fields, each] = [[...spider.fields(step)], spider.each(step)];
  const rules = (['follow', 'next', 'download'] as const).flatMap((kind) =>
    spider.rules(step, kind).map((rule, at) => ({ kind, rule, at })),
  );
  return (
    <aside class="card panel" aria-label="What this step takes">
      <h2>Columns</h2>
      {each && (
        <Labelled text="One row for each">
          <Text
            label="Selector of the rows"
            value={textOf(each)}
            change={(text) => edit((next) => next.setEach(step, text ? selectorFrom(text) : undefined))}
          />
        </Labelled>
      )}
      {fields.length === 0 && <p class="muted">Click anything on the page to make it a column.</p>}
      <ul>
        {fields.map(([name, field], at) => (
          <Column key={`${step} ${at}`} {...props} name={name} field={field} />
        ))}
      </ul>
      <h2>Links</h2>
      {rules.length === 0 && (
        <p class="muted">Use "Follow links" for detail pages, and "Next page" for a list that goes on.</p>
      )}
      <ul>
        {rules.map(({ kind, rule, at }) => (
          <li class={`rule ${kind}`}>
            <div class="line">
              <strong>{RULE_TITLES[kind]}</strong>
              {kind === 'next' && <PageCount {...props} />}
              {rule.step !== undefined && rule.step !== step && (
                <Button look="primary" disabled={!reachable(rule.step)} act={() => open(rule.step!)}>
                  Open a {rule.step} page
                </Button>
              )}
              <Button
                look="quiet"
                icon="close"
                label={`Remove: ${RULE_TITLES[kind]}`}
                act={() => edit((next) => next.removeRule(step, kind, at))}
              />
            </div>
            <code>{textOf(rule) || 'the whole row'}</code>
          </li>
        ))}
      </ul>
      <Tick
        text="Run its scripts first (slower)"
        on={Boolean(spider.option(step, 'render'))}
        change={(on) => edit((next) => next.setOption(step, 'render', on))}
      />
    </aside>
  );
}
