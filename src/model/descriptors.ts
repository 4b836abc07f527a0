// How the process's file descriptors are shared out. What is left is for the store, files, threads and the control API.
import fs from 'node:fs';
import type { Log } from './observer.js';

const LIMITS_FILE = '/proc/self/limits';

/** Node has raised it to the hard limit. Only Linux tells it cheaply, and elsewhere that is high. */
function readLimit(): number {
  const limits = fs.existsSync(LIMITS_FILE) ? fs.readFileSync(LIMITS_FILE, 'utf8') : '';
  return Number(/^Max open files\s+(\d+)/m.exec(limits)?.[1] ?? Infinity);
}

const descriptorLimit = readLimit();

/** A request may take two: a download has its file, and a new connection tries two addresses. */
const mostOpenRequests = Math.floor(descriptorLimit / 4);

/** Over all threads. */
export const mostIdleConnections = Math.floor(descriptorLimit / 8);

/** As much of `concurrency` as the descriptors allow. */
export function fitConcurrency(wanted: number, log: Log): number {
  if (wanted <= mostOpenRequests) return wanted;
  log.warn(
    {},
    `The process may open only ${descriptorLimit} files, so concurrency is ${mostOpenRequests} and not ${wanted}. ` +
      'Raise `ulimit -n`, or LimitNOFILE= under systemd.',
  );
  return mostOpenRequests;
}
