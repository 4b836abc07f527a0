// What /proc says of a process. One that has ended has used nothing.
import fs from 'node:fs';

const TICK_MS = 10;

function unlessGone(read, otherwise) {
  try {
    return read();
  } catch (error) {
    if (error.code === 'ENOENT' || error.code === 'ESRCH') return otherwise;
    throw error;
  }
}

const read = (pid, file) => unlessGone(() => fs.readFileSync(`/proc/${pid}/${file}`, 'utf8'), '');
const list = (pid, folder) => unlessGone(() => fs.readdirSync(`/proc/${pid}/${folder}`), []);

function statMs(pid, from, to) {
  const fields = read(pid, 'stat').split(') ').at(-1).split(' ');
  return fields.slice(from, to).reduce((sum, ticks) => sum + Number(ticks) * TICK_MS, 0);
}

/** CPU time of the process, and of its children that have ended. */
export const cpuMs = (pid) => statMs(pid, 11, 15);
export const mainThreadCpuMs = (pid) => statMs(`${pid}/task/${pid}`, 11, 13);
export const endedChildrenCpuMs = (pid) => statMs(pid, 13, 15);

/** `field` is VmRSS for the present, or VmHWM for the peak. */
export const memoryMb = (pid, field) => (new RegExp(`${field}:\\s+(\\d+)`).exec(read(pid, 'status'))?.[1] ?? 0) / 1024;

/** To files and sockets alike. */
export const writtenBytes = (pid) => Number(/wchar: (\d+)/.exec(read(pid, 'io'))?.[1] ?? 0);

export function descendants(pid) {
  const children = list(pid, 'task').flatMap((task) => read(pid, `task/${task}/children`).match(/\d+/g) ?? []);
  return children.flatMap((child) => [child, ...descendants(child)]);
}

export function openSockets(pid) {
  const target = (fd) => unlessGone(() => fs.readlinkSync(`/proc/${pid}/fd/${fd}`), '');
  return list(pid, 'fd').filter((fd) => target(fd).startsWith('socket:')).length;
}
