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

  test('elements stay nested as scripts have nested them', async (t) => {
    const page = await read(
      t,
      `<p>a <x-a></x-a> c</p><div id=d></div><script>
        document.querySelector('x-a').attachShadow({ mode: 'open' }).innerHTML = '<div>b &lt;<br></div><template>no</template>';
        d.appendChild(document.createElement('tr')).innerHTML = '<td>cell'; '<td>';</script>`,
    );
    assert.equal(page.css('p').innerText(), 'a b < c');
    assert.deepEqual(page.css('td').texts(), ['cell']);
  });

  test('scrolling passes lazy parts, and what loads more above a tall footer', async (t) => {
    const page = await read(
      t,
      `<div id=l></div><hr id=s><footer style="height:1400px"></footer><script>
        const seen = new IntersectionObserver((all) => all.filter((e) => e.isIntersecting).forEach(({ target }) =>
          target === s ? more() : (target.textContent = 'row ' + [...l.children].indexOf(target))));
        const more = () => { for (let i = 0; i < 6 && l.children.length < 18; i++)
          seen.observe(l.appendChild(Object.assign(document.createElement('p'), { style: 'height:400px' }))); };
        more(); seen.observe(s)</script>`,
      { scroll: 3 },
    );
    assert.deepEqual(page.css('p').texts(), numbers(18));
  });

  test('a list of few rows, which shows placeholders while it moves, gives every row', async (t) => {
    const page = await read(
      t,
      `<div id=l style="height:3500px"></div><script>let timer;
        const draw = (text) => l.innerHTML = [0, 1].map((i) => Math.floor(scrollY / 700) + i).filter((n) => n < 5)
          .map((n) => '<p style="position:absolute;height:600px;top:' + n * 700 + 'px">' + (text ?? 'row ' + n)).join('');
        draw(); onscroll = () => { draw('Loading'); clearTimeout(timer); timer = setTimeout(draw, 120); }</script>`,
      { scroll: 1 },
    );
    assert.deepEqual(page.css('p').texts(), numbers(5));
  });

  test('repeated clicks keep the rows that they push out, and wait for a disabled button', async (t) => {
    const page = await read(
      t,
      `<div>Shop</div><div><ul id=l></ul></div><div><button id=b>more</button></div><script>let n = 0;
        const more = () => { for (let i = 0; i < 3; i++) l.innerHTML += '<li>row ' + n++;
          while (l.children.length > 6) l.firstChild.remove(); b.disabled = false; };
        more(); b.onclick = () => { b.disabled = true; setTimeout(more, 700); }</script>`,
      { click: 'button', times: 3 },
    );
    assert.deepEqual(page.css('li').texts(), numbers(12));
  });

  test('a request for data that fails is named, unless the page gets it later', async (t) => {
    let tries = 0;
    const { origin } = await startSite(t, {
      '/': scripted(`for (const path of ['/a', '/a', '/b?token=1']) await fetch(path)`),
      '/a': () => ({ status: tries++ ? 200 : 503 }),
      '/b?token=1': { status: 429 },
    });
    assert.equal((await render(`${origin}/`, UNTIL_DONE)).missingData, `${origin}/b: status 429`);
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
