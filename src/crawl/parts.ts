import type { Admission } from '../rounds/admission.js';
import type { Workspace } from '../rounds/workspace.js';
import type { Flights } from './flights.js';
import type { Hosts } from './hosts.js';
import type { Jobs } from './jobs.js';
import type { Lines } from './lines.js';
import type { Login } from './login.js';

/** What the dispatcher, the receiver and the lifecycle of one actor share. */
export interface Parts {
  readonly workspace: Workspace;
  readonly admission: Admission;
  readonly flights: Flights;
  readonly lines: Lines;
  readonly hosts: Hosts;
  readonly jobs: Jobs;
  readonly login: Login;
}
