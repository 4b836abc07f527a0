import assert from 'node:assert/strict';
import path from 'node:path';
import test from 'node:test';
import { importsByFile } from '../support/sources.js';

const moduleOf = (file) => file.replace(/\.[jt]sx?$/, '');

function circlesIn(graph) {
  const circles = new Set();
  const done = new Set();
  function walk(name, trail) {
    if (trail.includes(name)) circles.add([...trail.slice(trail.indexOf(name)), name].join(' → '));
    else if (!done.has(name)) {
      for (const imported of graph.get(name) ?? []) walk(imported, [...trail, name]);
      done.add(name);
    }
  }
  for (const name of graph.keys()) walk(name, []);
  return [...circles];
}

test('a circle is found, and a shared import is none', () => {
  const graph = new Map(Object.entries({ a: ['b', 'c'], b: ['d'], c: ['d', 'e'], e: ['a'] }));
  assert.deepEqual(circlesIn(graph), ['a → c → e → a']);
});

test('no imports form a circle, not even lazy ones or those of types', () => {
  const graph = new Map();
  for (const [file, specifiers] of importsByFile()) {
    const own = specifiers.filter((specifier) => specifier.startsWith('.'));
    graph.set(
      moduleOf(file),
      own.map((specifier) => moduleOf(path.join(path.dirname(file), specifier))),
    );
  }
  assert.ok(graph.get('src/index').length > 0);
  assert.deepEqual(circlesIn(graph), []);
});
