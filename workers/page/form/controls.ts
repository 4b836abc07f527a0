// What each control of a form would send, left as the page set it.
import type { DocumentNode } from '../tree/document.js';
import type { TreeNode } from '../tree/node.js';
import { FORM_CONTROL, tagNamed } from '../tree/tags.js';

export interface Entry {
  readonly name: string;
  readonly value: string;
  /** A file input, with no file chosen. */
  readonly isFile?: boolean;
}

const FLOAT = /^-?(\d+(\.\d+)?|\.\d+)(e[+-]?\d+)?$/i;

export function isControl({ kind, name }: TreeNode): boolean {
  return kind === 'element' && (tagNamed(name).traits & FORM_CONTROL) !== 0;
}

export function formOwner(control: TreeNode, document: DocumentNode): TreeNode | null {
  const id = control.attribute('form');
  if (id === undefined) return document.formOwners.get(control) ?? control.closest('form');
  const named = document.elementById(id);
  return named?.name === 'form' ? named : null;
}

/** A form's enabled controls, in document order. */
export function controlsOf(form: TreeNode, document: DocumentNode): TreeNode[] {
  return document.nodes.filter((node) => isControl(node) && formOwner(node, document) === form && !isDisabled(node));
}

function isDisabled(control: TreeNode): boolean {
  if (control.has('disabled')) return true;
  for (let child = control; child.parent; child = child.parent) {
    if (child.parent.name !== 'fieldset' || !child.parent.has('disabled')) continue;
    if (child.name !== 'legend' || child.parent.children().find(({ name }) => name === 'legend') !== child) return true;
  }
  return false;
}

export function nameOf(control: TreeNode): string {
  return control.attribute('name') ?? '';
}

export function typeOf(control: TreeNode): string {
  const type = control.attribute('type')?.toLowerCase();
  if (control.name === 'button') return type === 'button' || type === 'reset' ? type : 'submit';
  return control.name === 'input' ? (type ?? 'text') : control.name;
}

export function isSubmitButton(control: TreeNode): boolean {
  return typeOf(control) === 'submit' || typeOf(control) === 'image';
}

/** The value that a checkbox, radio button or submit button sends when it is chosen. */
export function chosenValue(control: TreeNode): string {
  return control.attribute('value') ?? (control.name === 'button' ? '' : isSubmitButton(control) ? 'Submit' : 'on');
}

/** Buttons and radio buttons send this only if they are the one chosen, which is for the caller to know. */
export function entriesOf(control: TreeNode, document: DocumentNode, charset: string): Entry[] {
  const name = nameOf(control);
  const type = typeOf(control);
  if (type === 'image') return ['x', 'y'].map((axis) => ({ name: name ? `${name}.${axis}` : axis, value: '0' }));
  if (name === '') return [];
  if (type === 'file') return [{ name, value: '', isFile: true }];
  if (type === 'hidden' && name.toLowerCase() === '_charset_') return [{ name, value: charset }];
  const entries = valuesOf(control, type, document).map((value) => ({ name, value }));
  const direction = control.attribute('dirname');
  return direction ? [...entries, { name: direction, value: directionOf(control) }] : entries;
}

function valuesOf(control: TreeNode, type: string, document: DocumentNode): string[] {
  const value = control.attribute('value') ?? '';
  const line = value.replace(/[\r\n]/g, '');
  switch (type) {
    case 'button':
    case 'reset':
      return [];
    case 'submit':
      return [chosenValue(control)];
    case 'checkbox':
    case 'radio':
      return control.has('checked') ? [chosenValue(control)] : [];
    case 'select':
      return selectedValues(control, document);
    case 'textarea':
      return [document.textOf(control)];
    case 'hidden':
      return [value];
    case 'url':
    case 'email':
      return [line.trim()];
    case 'number':
      return [FLOAT.test(value) ? value : ''];
    case 'color':
      return [/^#[\da-f]{6}$/i.test(value) ? value.toLowerCase() : '#000000'];
    case 'range':
      return [String(rangeValue(control))];
    default:
      return [line];
  }
}

function selectedValues(select: TreeNode, document: DocumentNode): string[] {
  const options = document.nodes.slice(select.order, select.end + 1).filter(({ name }) => name === 'option');
  const isEnabled = (option: TreeNode): boolean =>
    !option.has('disabled') && !option.closest('optgroup')?.has('disabled');
  let selected = options.filter((option) => option.has('selected'));
  if (!select.has('multiple')) {
    const isDropDown = !(Number.parseInt(select.attribute('size') ?? '') > 1);
    selected = selected.length === 0 && isDropDown ? options.filter(isEnabled).slice(0, 1) : selected.slice(-1);
  }
  const labelOf = (option: TreeNode): string =>
    document
      .textOf(option)
      .match(/[^ \t\n\f\r]+/g)
      ?.join(' ') ?? '';
  return selected.filter(isEnabled).map((option) => option.attribute('value') ?? labelOf(option));
}

/** A slider always has a value: within its bounds, on a step, and in the middle unless told. */
function rangeValue(slider: TreeNode): number {
  const read = (name: string): number | undefined => {
    const text = slider.attribute(name) ?? '';
    return FLOAT.test(text) ? Number(text) : undefined;
  };
  const min = read('min') ?? 0;
  const max = Math.max(read('max') ?? 100, min);
  const value = Math.min(Math.max(read('value') ?? (min + max) / 2, min), max);
  if (slider.attribute('step')?.toLowerCase() === 'any') return value;
  const step = Math.max(read('step') ?? 1, 0) || 1;
  const base = read('min') ?? read('value') ?? 0;
  const stepped = base + Math.round((value - base) / step) * step;
  return Number((stepped > max ? stepped - step : stepped).toPrecision(15));
}

function directionOf(control: TreeNode): string {
  for (let element: TreeNode | null = control; element; element = element.parent) {
    const direction = element.attribute('dir')?.toLowerCase();
    if (direction === 'ltr' || direction === 'rtl') return direction;
  }
  return 'ltr';
}
