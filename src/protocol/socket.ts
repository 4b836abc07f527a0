import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';

/** The least that any Unix allows. A longer path is cut without an error. */
const LONGEST_SOCKET_PATH = 103;

export const socketIn = (stateFolder: string): string => path.resolve(stateFolder, 'control.sock');

/** Calls `use` with a name for `file` that is short enough for a socket, and lasts until `use` is done. */
export async function withShortPath<Result>(file: string, use: (short: string) => Promise<Result>): Promise<Result> {
  if (Buffer.byteLength(file) <= LONGEST_SOCKET_PATH) return use(file);
  const folder = fs.mkdtempSync(path.join(os.tmpdir().length < 60 ? os.tmpdir() : '/tmp', 'crawld-'));
  const link = path.join(folder, 'at');
  try {
    fs.symlinkSync(path.dirname(file), link);
    return await use(path.join(link, path.basename(file)));
  } finally {
    fs.rmSync(link, { force: true });
    fs.rmdirSync(folder);
  }
}

export function connectToState(stateFolder: string): Promise<net.Socket> {
  return withShortPath(socketIn(stateFolder), async (short) => {
    const socket = net.connect(short);
    await once(socket, 'connect');
    return socket;
  });
}
