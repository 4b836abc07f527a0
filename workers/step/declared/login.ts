// The login of a spider without code: fill in one form, and know when that has to be done again.
import { matchesPath } from '../../../src/model/glob.js';
import { isSecretName } from '../../../src/model/secrets.js';
import { pathOf } from '../../../src/model/url-parts.js';
import type { DeclaredLogin } from '../../../src/spider/declared/schema.js';
import { fillAll, fillUrl } from '../../../src/spider/declared/template.js';
import type { FormFields, Page, Params } from '../../../src/spider/page.js';
import type { Selection } from '../../../src/spider/selection.js';
import type { Drive, Login } from '../../../src/spider/spider.js';
import { checkCss } from '../../page/selection.js';
import { listOf, type Place } from './place.js';
import { compileSelector, hasSelector } from './select.js';

/** How long the form may stay on the page after it was sent. A wrong password leaves it there. */
const FORM_GOES_MS = 10_000;

const named = (name: string): string => `[name="${name.replace(/["\\]/g, '\\$&')}"]`;

function compileExpired({ expired }: DeclaredLogin, place: Place): Login['expired'] {
  if (expired === undefined) return undefined;
  const { status, url } = expired;
  if (!hasSelector(expired) && (status ?? url) === undefined) throw place.mistake('give css, xpath, status or url');
  if (url !== undefined && !/^[/*]/.test(url))
    throw place.at('url').mistake('write a glob on the path, such as /login*');
  const find = hasSelector(expired) ? compileSelector(expired, place, 'fail') : () => [];
  return (page) =>
    listOf(status).includes(page.status) ||
    (url !== undefined && matchesPath(url, pathOf(page.url))) ||
    [...find({ page })].length > 0;
}

/** The form that has most of the fields, so that a search box on the same page is passed over. */
function findForm(page: Page, selector: string, names: readonly string[]): Selection | undefined {
  const score = (form: Selection): number => names.filter((name) => form.css(named(name)).length > 0).length;
  return [...page.css(selector)].sort((a, b) => score(b) - score(a))[0];
}

function fillInBrowser(form: string | undefined, valuesFor: (params: Params) => FormFields): Drive {
  return async (browser, { params }) => {
    const within = browser.locator(form ?? 'body');
    let typedIn;
    for (const [name, value] of Object.entries(valuesFor(params))) {
      const input = within.locator(named(name)).first();
      if (typeof value === 'boolean') await input.setChecked(value);
      else if ((await input.and(browser.locator('select')).count()) > 0) await input.selectOption(String(value));
      else await (typedIn = input).fill(String(value));
    }
    await typedIn?.press('Enter');
    await typedIn?.waitFor({ state: 'hidden', timeout: FORM_GOES_MS }).catch(() => {});
    await browser.waitForLoadState();
  };
}

export function compileLogin(login: DeclaredLogin, place: Place): Login {
  const { url, form, fields, render } = login;
  place.at('url').template(url, []);
  place.at('fields').template(fields, []);
  for (const [name, value] of Object.entries(fields)) {
    if (isSecretName(name) && typeof value !== 'boolean' && !String(value).includes('${'))
      throw place
        .at('fields', name)
        .mistake("a spider is stored, so it can't hold a secret. Write '${password}', and give -p password=…");
  }
  if (form !== undefined) place.at('form').run(() => checkCss(form));
  const valuesFor = (params: Params): FormFields => fillAll(fields, { params }) as FormFields;
  const shared = {
    url: ({ params }: { params: Params }) => fillUrl(url, { params }),
    expired: compileExpired(login, place.at('expired')),
  };
  if (render)
    return { ...shared, render: { ...(render === true ? {} : render), drive: fillInBrowser(form, valuesFor) } };

  function run(page: Page<never>): void {
    const found = findForm(page, form ?? 'form', Object.keys(fields));
    if (!found)
      throw place.at('form').mistake('the login page has no such form. If scripts build it, add render: true');
    place.at('fields').run(() => page.submit(found, valuesFor(page.params)));
  }
  return { ...shared, render, run };
}
