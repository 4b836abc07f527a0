import { once } from 'node:events';
import fs from 'node:fs';
import type net from 'node:net';
import path from 'node:path';
import { messageOf, OperationError } from '../model/errors.js';
import { connectToState, socketIn, withShortPath } from '../protocol/socket.js';

async function isServed(stateFolder: string): Promise<boolean> {
  if (!fs.existsSync(socketIn(stateFolder))) return false;
  const socket = await connectToState(stateFolder).catch(() => undefined);
  return socket?.destroy() !== undefined;
}

/**
 * Listens at STATE/control.sock. The socket is made in a private folder and moved into place once it is closed to
 * other users, which also replaces one that a killed process left behind.
 */
export async function listenOnSocket(server: net.Server, stateFolder: string): Promise<void> {
  if (await isServed(stateFolder)) {
    throw new OperationError(`Another process serves ${stateFolder}. Stop it, or choose another folder with --state.`);
  }
  const privateFolder = path.resolve(stateFolder, '.control');
  const temporary = path.join(privateFolder, 'sock');
  try {
    fs.rmSync(privateFolder, { recursive: true, force: true });
    fs.mkdirSync(privateFolder, { recursive: true, mode: 0o700 });
    await withShortPath(temporary, (short) => once(server.listen(short), 'listening'));
    fs.chmodSync(temporary, 0o600);
    fs.renameSync(temporary, socketIn(stateFolder));
    fs.rmdirSync(privateFolder);
  } catch (error) {
    server.close();
    throw new OperationError(
      `Can't make the socket ${socketIn(stateFolder)}: ${messageOf(error)}. Choose a folder on a local disk with --state.`,
    );
  }
}
