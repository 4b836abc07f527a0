// The request option `version` in a rule that makes requests: a field, or text with placeholders.
import type { JsonValue } from '../../../src/model/json.js';
import type { DeclaredLinks } from '../../../src/spider/declared/schema.js';
import { fillAll, type Source, unfilledIn, type Values } from '../../../src/spider/declared/template.js';
import { jsonText } from '../../../src/spider/json-text.js';
import { LivePage } from '../page.js';
import { compileFields } from './field.js';
import type { Place } from './place.js';
import type { Scope } from './select.js';

type ReadVersion = (scope: Scope, scopes: readonly Scope[], values: Values) => string | undefined;

/** `place` is the rule's. A request whose version has no value is still made, as one without a version. */
export function compileVersion(
  written: NonNullable<DeclaredLinks['version']>,
  place: Place,
  allowed: readonly Source[],
  inEach: boolean,
): ReadVersion {
  let read: (...from: Parameters<ReadVersion>) => unknown;
  if (typeof written === 'number') read = () => written;
  else if (typeof written === 'string' && written.includes('${')) {
    place.at('version').template(written, allowed);
    read = (_scope, _scopes, values) => (unfilledIn(written, values) === undefined ? fillAll(written, values) : null);
  } else {
    const readField = compileFields({ version: written }, place, inEach);
    read = (scope, scopes) => readField(scope, { scopes }).version;
  }

  return (scope, scopes, values) => {
    const value = (read(scope, scopes, values) ?? '') as JsonValue;
    const version = typeof value === 'string' ? value : jsonText(value);
    if (version !== '' && version !== '[]') return version;
    const remark = `${place.name}: version has no value, so the page is asked for as if it had none`;
    LivePage.partsOf(scope.page).effects.note(remark);
    return undefined;
  };
}
