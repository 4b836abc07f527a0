import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { decodeResponse, encodeResponse } from '#src/archive/record.js';
import { decodeResponses, encodeResponses, readResponses } from '#workers/page/responses.js';
import { selectDocument } from '#workers/page/selection.js';
import { parseHtml } from '#workers/page/tree/parse-html.js';
import { needs } from '../support/programs.js';
import { render, scripted, UNTIL_DONE } from '../support/rendering.js';
import { startSite } from '../support/site.js';

const numbers = (count) => Array.from({ length: count }, (_, n) => `row ${n}`);

async function read(t, body, options) {
  const { origin } = await startSite(t, () => `<!doctype html><body>${body}`);
  return selectDocument(parseHtml((await render(`${origin}/`, { render: options })).html));
}

describe('what a rendered page gives', { skip: needs('chromium'), concurrency: 2 }, () => {
  test('open shadow roots, nested and with slots', async (t) => {
    const page = await read(
      t,
      `<x-a>light<i slot=none>unshown</i></x-a><script>
        const root = document.querySelector('x-a').attachShadow({ mode: 'open' });
        root.innerHTML = 'a &lt; <slot>no</slot> <slot name=b>fallback</slot> <x-b></x-b>';
        root.querySelector('x-b').attachShadow({ mode: 'open' }).innerHTML = '<b>deep</b>';</script>`,
    );
    assert.equal(page.css('x-a').innerText(), 'a < light fallback deep');
  });

  test('a panel that reuses its elements gives every row, equal ones too', async (t) => {
    const page = await read(
      t,
      `<div id=p style="height:300px;overflow:auto"><div id=l style="height:1500px;position:relative">${'<p style="position:absolute;margin:0;height:50px"></p>'.repeat(8)}</div></div><script>
        (p.onscroll = () => { const first = Math.min(Math.floor(p.scrollTop / 50), 22);
          for (let n = first; n < first + 8; n++) { const row = l.children[n % 8]; row.style.top = n * 50 + 'px'; row.textContent = 'row ' + n % 9; } })()</script>`,
      { scroll: 1 },
    );
    assert.deepEqual(
      page.css('#l p').texts(),
      numbers(30).map((_, n) => `row ${n % 9}`),
    );
  });

  test('a feed that drops its old rows gives them all', async (t) => {
    const page = await read(
      t,
      `<ul id=l></ul><script>let n = 0;
        const more = () => { for (let i = 0; i < 10 && n < 40; i++) l.insertAdjacentHTML('beforeend', '<li style="height:150px">row ' + n++);
          while (l.children.length > 15) l.firstChild.remove(); };
        more(); onscroll = () => scrollY + innerHeight > document.body.scrollHeight - 20 && more()</script>`,
      { scroll: 10 },
    );
    assert.deepEqual(page.css('li').texts(), numbers(40));
  });

  test('"load more" is clicked as often as asked, or until it is gone', async (t) => {
    const body = `<ul id=l></ul><button onclick="l.innerHTML += '<li>row ' + l.children.length; if (l.children.length === 3) this.remove()">more</button>`;
    const rows = async (times) => (await read(t, body, { click: 'button', times })).css('li').texts();
    assert.deepEqual(await Promise.all([rows(2), rows(50)]), [numbers(2), numbers(3)]);
  });

  test('its JSON answers, also after the archive', async (t) => {
    const json = (body, type = 'application/json') => ({ headers: { 'content-type': type }, body });
    const answers = {
      '/': scripted(`for (const path of ['/a', '/b', '/c', '/d']) await fetch(path)`),
      '/a': json('{"id":1234567890123456789,"html":"-->"}'),
      '/b': json(")]}',\n[1]", 'text/plain'),
      '/c': '<p>{no}</p>',
      '/d': json('{"cut":'),
    };
    const { origin } = await startSite(t, ({ path }) => answers[path]);
    const response = await render(`${origin}/`, UNTIL_DONE);
    const stored = { ...response, date: 0, fetched: encodeResponses(response.responses, []) };
    const { body, fetched } = decodeResponse(encodeResponse(stored, []));
    assert.equal(body.toString(), response.html);
    const notes = [];
    assert.deepEqual(
      readResponses(decodeResponses(fetched), new Set(), (note) => notes.push(note)).map(({ json }) => json),
      [{ id: '1234567890123456789', html: '-->' }, [1], null],
    );
    assert.deepEqual(notes, ['an answer in page.responses is not JSON']);
  });
});
