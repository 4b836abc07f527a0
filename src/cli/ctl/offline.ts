// With no process running, crawlctl opens the state itself and answers its own calls, through the same routes.
import fs from 'node:fs';
import { answer } from '../../control/answer.js';
import { openOffline } from '../../daemon/local.js';
import { storeFolder } from '../../daemon/state-folder.js';
import { OperationError } from '../../model/errors.js';
import type { Reply } from '../../protocol/call.js';
import { LOCAL_CALLER } from '../../protocol/roles.js';
import type { RouteName } from '../../protocol/routes.js';
import { StateLockedError } from '../../store/leveldb/errors.js';
import { isOfCluster, noProcess } from './state.js';

export interface OpenState {
  send(route: RouteName, input: object): Promise<Reply>;
  close(): Promise<void>;
}

/** Even reading makes files in the store. Were they root's, its owner could not open it again. */
function refuseOthersState(stateFolder: string): void {
  const owner = fs.statSync(storeFolder(stateFolder)).uid;
  if (owner === (process.getuid?.() ?? owner)) return;
  throw new OperationError(
    `No crawld is running on ${stateFolder}, and the state is another user's. Start crawld, or run crawlctl as that user: sudo -u '#${owner}' crawlctl …`,
  );
}

/** Gives nothing while another process holds the state, unless this is the last try. */
export async function openState(stateFolder: string, lastTry: boolean): Promise<OpenState | undefined> {
  refuseOthersState(stateFolder);
  try {
    const opened = await openOffline(stateFolder);
    // Not sooner: a coordinator that is just starting holds the store, and is waited for.
    if (isOfCluster(stateFolder)) {
      await opened.close();
      throw noProcess(stateFolder);
    }
    const { signal } = new AbortController();
    return {
      send: (route, input) => answer(opened, { route, input: { ...input }, caller: LOCAL_CALLER }, signal),
      close: () => opened.close(),
    };
  } catch (error) {
    if (!(error instanceof StateLockedError)) throw error;
    if (!lastTry) return undefined;
    throw new OperationError(`Another process holds ${stateFolder} but does not answer. Try again when it has ended.`);
  }
}
