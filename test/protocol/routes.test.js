import assert from 'node:assert/strict';
import test from 'node:test';
import fc from 'fast-check';
import { findRoute, httpCallOf } from '#src/protocol/addressing.js';
import { parsePeriod } from '#src/protocol/moment.js';
import { openApiText } from '#src/protocol/openapi.js';
import { pathFieldsOf, ROUTES } from '#src/protocol/routes.js';

test('the OpenAPI file has every route, and every reference in it resolves', () => {
  const document = JSON.parse(openApiText());
  for (const [name, { method, path }] of Object.entries(ROUTES)) {
    assert.equal(document.paths[path][method.toLowerCase()].operationId, name);
  }
  const references = [...openApiText().matchAll(/"\$ref": "#\/(.*)"/g)];
  assert.ok(references.length > 0);
  for (const [, pointer] of references) {
    assert.ok(
      pointer.split('/').reduce((part, key) => part?.[key], document),
      pointer,
    );
  }
});

test('the router finds the route and the fields that a client has addressed', () => {
  const routes = fc.constantFrom(...Object.keys(ROUTES));
  const property = fc.property(routes, fc.string({ unit: 'grapheme', minLength: 1 }), (name, value) => {
    const fields = Object.fromEntries(pathFieldsOf(ROUTES[name]).map((field) => [field, value]));
    const { method, path } = httpCallOf(name, fields);
    assert.deepEqual(findRoute(method, path), { name, fields });
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('a period takes dates, times and ages', () => {
  const now = Date.parse('2030-03-10T12:00Z');
  const read = (end, written) => new Date(parsePeriod({ [end]: written }, now)[end]).toISOString();
  assert.equal(read('since', '2030-01-31'), '2030-01-31T00:00:00.000Z');
  assert.equal(read('until', '2030-01-31'), '2030-01-31T23:59:59.999Z');
  assert.equal(read('until', '2030-01-31 08:30'), '2030-01-31T08:30:00.000Z');
  assert.equal(read('since', '2030-01-31T08:30:00+02:00'), '2030-01-31T06:30:00.000Z');
  assert.equal(read('since', '2h'), '2030-03-10T10:00:00.000Z');
  for (const wrong of ['yesterday', '2030-02-30', '2030-01-31T25:00', '7']) {
    assert.throws(() => read('since', wrong), { name: 'UsageError', message: /is no time/ });
  }
});
