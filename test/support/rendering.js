// Renders as a worker does, and finds the Chromium processes that a given process has started.
import fs from 'node:fs';
import { requestFor } from '#workers/fetch/request.js';
import { renderPage } from '#workers/render/render.js';
import { contextWith, pageJob } from './fetching.js';

const shared = contextWith();

export async function render(url, { context = shared, drive, render = {}, options, ...rest } = {}) {
  const job = pageJob(url, { ...rest, options: { render, ...options } });
  const response = await renderPage(requestFor(job, context.settings), job, context, drive);
  return { ...response, html: response.body.toString() };
}

/** Markup whose script runs `code`, and then shows what it returned in `#done`. */
export const scripted = (code, before = '') => `<!doctype html><body>${before}<script>
  (async () => { ${code} })().catch(String).then((text) => document.body.append(Object.assign(document.createElement('p'), { id: 'done', textContent: text })));
  </script>`;
export const UNTIL_DONE = { render: { waitFor: '#done' } };
export const resultOf = ({ html }) => /<p id="done">(.*?)<\/p>/s.exec(html)?.[1];

function processes() {
  return fs.readdirSync('/proc').flatMap((pid) => {
    try {
      const [state, parent] = fs.readFileSync(`/proc/${pid}/stat`, 'latin1').split(') ').at(-1).split(' ');
      const command = fs.readFileSync(`/proc/${pid}/cmdline`, 'latin1');
      return /^\d+$/.test(pid) && state !== 'Z' ? [{ pid: Number(pid), parent: Number(parent), command }] : [];
    } catch {
      return [];
    }
  });
}

/** The browser that `parent` started: its id, its temporary folder, and a count of its processes that still run. */
export function browserOf(parent) {
  const main = processes().find((each) => each.parent === parent && each.command.includes('--remote-debugging-pipe'));
  if (!main) return undefined;
  const folder = /--user-data-dir=(\S+?)\/profile/.exec(main.command)[1];
  const running = () => processes().filter(({ command }) => command.includes(`${folder}/`)).length;
  return { ...main, folder, running };
}
