// `crawld serve --reload`. It is for the process behind one socket, so it is no route of the API, which a standby passes on.
import { once } from 'node:events';
import http from 'node:http';
import { text } from 'node:stream/consumers';
import { codeOf, messageOf, OperationError, UsageError } from '../model/errors.js';
import { connectToState, socketIn } from '../protocol/socket.js';

const REQUEST = { method: 'POST', path: '/reload' };
const STATUS = { done: 200, wrongFile: 400, failed: 409 };

const noConfig = (): Promise<void> =>
  Promise.reject(new UsageError('Only `crawld serve` has a config file to read again.'));

export function withReload(others: http.RequestListener, reload = noConfig): http.RequestListener {
  return (request, response) => {
    if (request.method !== REQUEST.method || request.url !== REQUEST.path) return others(request, response);
    reload().then(
      () => response.writeHead(STATUS.done).end(),
      (error: unknown) =>
        response.writeHead(error instanceof UsageError ? STATUS.wrongFile : STATUS.failed).end(messageOf(error)),
    );
  };
}

async function ask(stateFolder: string): Promise<{ status?: number; message: string }> {
  const socket = await connectToState(stateFolder);
  const request = http.request({ ...REQUEST, createConnection: () => socket }).end();
  const [response] = (await once(request, 'response')) as [http.IncomingMessage];
  return { status: response.statusCode, message: await text(response) };
}

export async function askToReload(stateFolder: string): Promise<void> {
  const { status, message } = await ask(stateFolder).catch((error: unknown) => {
    throw new OperationError(
      `No daemon answers at ${socketIn(stateFolder)} (${codeOf(error)}). Name its state folder with --state.`,
    );
  });
  if (status === STATUS.done) return;
  if (status === STATUS.wrongFile) throw new UsageError(message);
  throw new OperationError(status === STATUS.failed ? message : 'The daemon is of an older release. Restart it.');
}
