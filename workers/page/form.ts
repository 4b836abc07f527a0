import type { Selection } from '../../src/spider/selection.js';
import { formOwner, isControl, isSubmitButton } from './form/controls.js';
import { encodeBody, encodeQuery, formCharset } from './form/encode.js';
import { type Fields, fillForm } from './form/fill.js';
import { parseUrl } from './resolve.js';
import { openSelection } from './selection.js';
import type { DocumentNode } from './tree/document.js';
import type { TreeNode } from './tree/node.js';

export interface FormSubmission {
  readonly url: string;
  readonly method: 'GET' | 'POST';
  readonly contentType?: string;
  readonly body?: string | Uint8Array;
}

/** The request that a browser sends for a form. The selection is the form, a button to press, or anything in the form. */
export function formSubmission(
  selection: Selection,
  fields: Fields | undefined,
  page: { url: string; baseUrl: string; charset: string },
): FormSubmission {
  const { document, matches } = openSelection(selection);
  const [chosen] = matches;
  if (typeof chosen !== 'object') throw new Error('There is no form to submit: the selection matched no element.');
  const form = formAt(chosen, document);
  if (!form) throw new Error(`There is no form to submit: the selected <${chosen.name}> is not part of one.`);

  const charset = formCharset(form.attribute('accept-charset'), page.charset);
  const button = isControl(chosen) && isSubmitButton(chosen) ? chosen : undefined;
  const { entries, submitter } = fillForm(form, document, { fields: fields ?? {}, button, charset });
  const setting = (name: string): string | undefined => submitter?.attribute(`form${name}`) ?? form.attribute(name);

  const url = actionUrl(setting('action')?.trim() || page.url, page);
  if (setting('method')?.toLowerCase() === 'post') {
    return { url, method: 'POST', ...encodeBody(entries, setting('enctype')?.toLowerCase(), charset) };
  }
  return { url: `${url.split('?', 1)[0]}?${encodeQuery(entries, charset)}`, method: 'GET' };
}

function formAt(node: TreeNode, document: DocumentNode): TreeNode | null {
  if (node.kind === 'element' && node.name === 'form') return node;
  return isControl(node) ? formOwner(node, document) : node.closest('form');
}

function actionUrl(action: string, { baseUrl, charset }: { baseUrl: string; charset: string }): string {
  const url = URL.parse(parseUrl(action, baseUrl, charset) ?? '');
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    throw new Error(`The form's action ${JSON.stringify(action.slice(0, 100))} is not an http or https URL.`);
  }
  url.hash = '';
  return url.href;
}
