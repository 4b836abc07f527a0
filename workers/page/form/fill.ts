// Fills a form in as a user would, and lists what it then sends.
import type { DocumentNode } from '../tree/document.js';
import type { TreeNode } from '../tree/node.js';
import { chosenValue, controlsOf, entriesOf, type Entry, isSubmitButton, nameOf, typeOf } from './controls.js';

type FieldValue = string | number | boolean | null | undefined | readonly (string | number | boolean)[];
export type Fields = Readonly<Record<string, FieldValue>>;

export interface FilledForm {
  readonly entries: readonly Entry[];
  /** The button that was pressed. */
  readonly submitter: TreeNode | undefined;
}

export function fillForm(
  form: TreeNode,
  document: DocumentNode,
  { fields, button, charset }: { fields: Fields; button: TreeNode | undefined; charset: string },
): FilledForm {
  const controls = controlsOf(form, document);
  const given = new Map(Object.entries(fields).filter(([, value]) => value !== undefined));
  const submitter = button ?? chooseSubmitter(controls.filter(isSubmitButton), given);
  const radios = controls.filter((control) => typeOf(control) === 'radio' && control.has('checked'));
  const checkedRadios = new Map(radios.map((radio) => [nameOf(radio), radio]));
  const namesakes = new Map<string, TreeNode[]>([...given.keys()].map((name) => [name, []]));
  for (const control of controls) namesakes.get(nameOf(control))?.push(control);

  const entries = controls.flatMap((control) => {
    const name = nameOf(control);
    const group = namesakes.get(name);
    if (group) return group[0] === control ? givenEntries(name, given.get(name), group) : [];
    if (isSubmitButton(control) && control !== submitter) return [];
    if (typeOf(control) === 'radio' && checkedRadios.get(name) !== control) return [];
    return entriesOf(control, document, charset);
  });
  const extras = [...namesakes].flatMap(([name, group]) =>
    group.length ? [] : givenEntries(name, given.get(name), []),
  );
  return { entries: [...entries, ...extras], submitter };
}

/** The button that the fields name, else the first, which is the one that Enter presses. */
function chooseSubmitter(buttons: TreeNode[], given: ReadonlyMap<string, FieldValue>): TreeNode | undefined {
  const named = buttons.filter((button) => (given.get(nameOf(button)) ?? false) !== false);
  return named.find((button) => chosenValue(button) === String(given.get(nameOf(button)))) ?? named[0] ?? buttons[0];
}

/** `true` ticks a checkbox or presses a button; `false` and `null` leave one out. */
function givenEntries(name: string, value: FieldValue, controls: readonly TreeNode[]): Entry[] {
  if (value === null || value === undefined) return [];
  const toggle = controls.find((control) => ['checkbox', 'radio', 'submit', 'image'].includes(typeOf(control)));
  if (typeof value !== 'boolean' || !toggle) {
    const values = [value].flat();
    if (values.some((member) => typeof member === 'object')) {
      throw new TypeError(`The form field "${name}" must be text, a number, a boolean, null or a list of values.`);
    }
    return values.map((member) => ({ name, value: String(member) }));
  }
  // Many frameworks put a hidden field before a checkbox, to send something when it is not ticked.
  const hidden = controls.filter((control) => typeOf(control) === 'hidden');
  const values = hidden.map((control) => control.attribute('value') ?? '');
  if (value && typeOf(toggle) === 'image') return ['x', 'y'].map((axis) => ({ name: `${name}.${axis}`, value: '0' }));
  return (value ? [...values, chosenValue(toggle)] : values).map((text) => ({ name, value: text }));
}
