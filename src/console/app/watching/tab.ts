import type { Shape } from '../../../protocol/routes.js';
import type { Status } from '../live.js';

/** What each tab of a crawl is given. */
export interface TabProps {
  readonly crawl: string;
  readonly status: Status;
  readonly definition: Shape<'Definition'>;
  /** It changes when what the crawl has stored may have. */
  readonly version: string;
  /** The part of the address after the tab's name. */
  readonly detail?: string;
  readonly redefined: () => void;
}
