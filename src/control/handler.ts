// What a route's handler is given, and what it gives back.
import type { Daemon } from '../daemon/daemon.js';
import type { Subject } from '../inspect/subject.js';
import { contextOf } from '../model/definition.js';
import type { Reply } from '../protocol/call.js';
import type { Caller } from '../protocol/roles.js';
import type { Input, Output, RouteGiving, RouteName, Shape } from '../protocol/routes.js';
import { keysOfCrawl } from '../store/keys.js';

export interface Service {
  readonly daemon: Daemon;
  /** Left out on a single machine. */
  readonly nodes?: () => Promise<readonly Shape<'Node'>[]>;
}

export interface Context extends Service {
  readonly caller: Caller;
  /** The caller has gone, or the server is closing. */
  readonly signal: AbortSignal;
  /** It reaches the caller if it is made before the answer's first line. */
  readonly remark: (text: string) => void;
}

export interface FileAnswer {
  readonly type: string;
  /** With a name, browsers save it rather than show it. */
  readonly fileName?: string;
  readonly body: Reply['body'];
}

export type Lines<Line> = AsyncIterable<Line> | Iterable<Line>;

type Answer<Name extends RouteName> =
  Name extends RouteGiving<'one'> ? Output<Name> : Name extends RouteGiving<'lines'> ? Lines<Output<Name>> : FileAnswer;

/** The caller has the route's role, the input has its shape, and the crawl that the path names exists. */
export type Handlers = {
  readonly [Name in RouteName]: (input: Input<Name>, context: Context) => Answer<Name> | Promise<Answer<Name>>;
};

export function subjectOf(daemon: Daemon, crawl: string): Subject {
  const definition = daemon.definition(crawl);
  const { settings } = contextOf(definition, daemon.defaults);
  return {
    store: daemon.store,
    keys: keysOfCrawl(crawl),
    definition,
    settings,
    archiveFolder: daemon.archiveFolder(crawl),
  };
}
