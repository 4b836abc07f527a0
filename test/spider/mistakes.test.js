import assert from 'node:assert/strict';
import test from 'node:test';
import { stepping, workbench } from '../support/workbench.js';

const load = workbench();
const refused = (source, message, options) =>
  assert.rejects(load(source, options), { name: 'UsageError', message }, source);

test('a mistake in code names the file, the line and the fix', async () => {
  const cases = [
    ['export default {\nsteps: { a() { ) } } };', /^spider\.js:2:\d+: Unexpected "\)"/],
    ['export const spider = {};', /^spider\.js: expected a default export/],
    ['export default {\nsteps: { a() {} },\nstrat: [] };', /^spider\.js:3: .*Did you mean "start"/],
    ['export default {\nsteps: {} };', /^spider\.js:2: .*at least one step/],
    [
      "const a = {\nrefresh: 'weekly', run() {} };\nexport default { steps: { a } };",
      /^spider\.js:2: steps\.a\.refresh: .*15d/,
    ],
    ["export default { steps: {\na: { match: '/x' } } };", /^spider\.js:2: .*no run/],
    ['export default { steps: {\n*a() {} } };', /^spider\.js:2: .*generator/],
    [stepping('', "settings: {\ndealy: '1s' },"), /^spider\.js:2: .*Did you mean "delay"/],
    [stepping('', 'settings: { threads: 1 },'), /belongs to the process/],
    [stepping('', "params: { password: 'hunter2' },"), /^(?!.*hunter2).*can't have a default/],
    [stepping('', 'params: { site: null },'), /needs the param site\. Give -p site=/],
    [stepping('', "login: { url: 'http://a.invalid/' },"), /login needs run/],
    ["\nthrow new Error('at load');", /^spider\.js:2: at load/],
    ["import fs from './other.js'; export default fs;", /can't import ".\/other.js"/],
    [
      stepping("page.follow('/', { step: 'secnd' })"),
      /^spider\.js:2: step "secnd" does not exist\. Did you mean "second"/,
    ],
    [stepping("for (const row of page.css('tr'))\nrow.xpath('td[')"), /^spider\.js:3: .*td\[/],
    [stepping("const rows = page.xpath('//tr');\nrows?.css(`a[`)"), /^spider\.js:3: .*a\[/],
  ];
  for (const [source, message] of cases) await refused(source, message);
  await refused(stepping('', "params: { site: 'x' },"), /no param "stie"\. Did you mean "site"/, {
    params: { stie: 'y' },
  });
});

test('a string that may be meant for something else is left alone', async () => {
  const bodies = [
    "const $ = { css() {} }; $.css('[[');",
    "[{ css() {} }].forEach((page) => page.css('[['));",
    "let row = page.css('a'); row = { css() {} }; row.css('[[');",
    "try { page.css('[['); } catch {}",
    "page.follow('/', { step: 'none', ...{ step: 'second' } });",
    "page.follow('/', { data: { step: 'none' } }); page.emit({ step: 'none' });",
  ];
  for (const body of bodies) assert.equal((await (await load(stepping(body))).read('')).kind, 'page', body);
});

test('a mistake in YAML names the file, the line and the fix', async () => {
  const step = (lines) => `steps:\n  a:\n${lines.replace(/^/gm, '    ')}\n  product: {}`;
  const cases = [
    ['', /^s\.yaml:1: a spider has the keys/],
    ['start: http://a.invalid/', /steps: this key is missing/],
    ['steps:\n\ta: {}', /^s\.yaml:2: a tab/],
    ['steps: {}\nsteps: {}', /^s\.yaml:2: .*twice/],
    ['start: [http://a.invalid/{1..5}]', /^s\.yaml:1: .*quotes/],
    ["name: !!js/function 'f'", /plain data/],
    ['```yaml\nsteps:\n  a: {}\n```', /^s\.yaml:1: .*Markdown/],
    ['name:\u00a0a\nsteps: {}', /^s\.yaml:1: .*no-break/],
    ['['.repeat(50_000), /^s\.yaml:1: .*nests deeper/],
    [`a: &a 1\nb: [${'*a, '.repeat(201)}]`, /^s\.yaml:2: .*200 aliases/],
    [step(`next: ${'a'.repeat(3000)}`), /^s\.yaml:3: .*longer than 2048/],
    [step(`next: { xpath: '${'('.repeat(2000)}' }`), /^s\.yaml:3: /],
    ['a: &a [*a]', /contains itself/],
    [
      `a: &a [x, x, x, x, x, x]\n${[...'bcdefgh'].map((name, at) => `${name}: &${name} [${`*${'abcdefg'[at]}, `.repeat(9)}]`).join('\n')}`,
      /alias/i,
    ],
    [step('match: *.pdf'), /^s\.yaml:3: .*quotes/],
    [step('feilds: {}'), /^s\.yaml:3: .*Did you mean "fields"/],
    [step('fields:\n  n: { csss: h1 }'), /^s\.yaml:4: .*Did you mean "css"/],
    [step('fields:\n  n:\n    css: #id'), /^s\.yaml:5: .*starts with #/],
    [step('fields:\n  n: { css: h1, type: nubmer }'), /^s\.yaml:4: .*Did you mean "number"/],
    [step('fields:\n  n: { css: h1, many: yes }'), /many: expected true or false, not "yes"/],
    [step("fields:\n  n:\n    xpath: '//a['"), /^s\.yaml:5: steps\.a\.fields\.n\.xpath/],
    [step('fields:\n  n: //h1'), /looks like XPath/],
    [step("fields:\n  n: { css: h1, regex: '(' }"), /^s\.yaml:4: .*regex/],
    [step("fields:\n  n: { path: 'a[' }"), /results\[\*\]\.name/],
    [step('fields:\n  n: { type: number }'), /say where the value is/],
    [step('fields:\n  n: { from: ulr }'), /Did you mean "url"/],
    [step('key: skus\nfields: { sku: h1 }'), /^s\.yaml:3: .*Did you mean "sku"/],
    [step('follow:\n  - a\n  - { css: a, step: prodcut }'), /^s\.yaml:5: .*Did you mean "product"/],
    [step('follow: { css: a, timeout: soon }'), /^s\.yaml:3: .*timeout/],
    [step("follow: { css: a, proxy: 'http://a.invalid' }"), /key "proxy" does not exist/],
    [step("follow: { url: '/${value}' }"), /has no value here/],
    [step('next: { css: a, dates: time, earliest: soon }'), /earliest: .*2024-01-31/],
    [
      `${step('{}')}\nlogin: { url: 'http://a.invalid/', fields: { password: hunter2 } }`,
      /^(?!.*hunter2)s\.yaml:5: .*-p password=/,
    ],
    [step('refresh: weekly'), /^s\.yaml:3: .*15d/],
    [`${step('{}')}\nsettings:\n  dealy: 1s`, /^s\.yaml:6: .*Did you mean "delay"/],
    [`${step('{}')}\nstart:\n  - http://a.invalid/\n  - http://a.invalid/{a..z}`, /^s\.yaml:7: .*no range/],
    [`${step('{}')}\nstart: http://a.invalid/{1..99999}/{1..99999}`, /the limit is/],
    [`${step('{}')}\nstart: \${site}/x`, /-p site=/],
  ];
  for (const [source, message] of cases) await refused(source, message, { file: 's.yaml' });
  await refused('{\n\t"steps": {\n\t\t"a": { "nxet": "a" }\n\t}\n}', /^s\.json:3: .*Did you mean "next"/, {
    file: 's.json',
  });
});
