// Tells which of a page's parameters hold its session id. `sid` may as well select a story or a shop, and taking that
// for a session would merge different pages. So a name is never enough: the page must show it of the very value.
import type { PageJob } from '../../src/model/job.js';
import type { EmittedItem } from '../../src/model/outcome.js';
import { type IsSessionId, parametersOf, SESSION_HINT, withoutSessionId } from '../../src/model/session-id.js';
import { originOf } from '../../src/model/url-parts.js';
import type { Content } from '../page/content.js';

const LIKELY_NAME = /^(?:s|(?:\w*[_-])?sid|[\w.-]*sess(?:ion)?[_-]?(?:id|key)?)$/i;
const SESSION_COOKIE = /sid|sess/i;
/** The fewest characters of a value that a session cookie confirms, and of one that only the links do. */
const SHORTEST = { inCookie: 8, inLinks: 16 };
/** In an item's JSON: a string with no space, the target of a Markdown link, or that of an HTML attribute. */
const URL_IN_JSON = /(?<=[:,[]")[^\s"\\]+(?=")|(?<=\]\(|(?:href|src|action)=\\")[^\s"\\]+/g;

interface Response {
  readonly url: string;
  readonly setCookies?: readonly string[];
}

/** How many links a page has within its site, and how many of them have each `name` and each `name=value`. */
interface LinkCounts {
  readonly links: number;
  readonly counts: ReadonlyMap<string, number>;
}

export class SessionIds {
  readonly #job: PageJob;
  readonly #response: Response;
  readonly #content: Content;
  #verdicts?: Map<string, boolean>;
  #linkCounts?: LinkCounts;

  constructor(job: PageJob, response: Response, content: Content) {
    this.#job = job;
    this.#response = response;
    this.#content = content;
  }

  get ownParameter(): string | undefined {
    return this.parameterOf(this.#response.url);
  }

  /** The name of the URL's parameter that holds the session id, unless the name alone says so. */
  parameterOf(url: string): string | undefined {
    if (!url.includes('=') || !SESSION_HINT.test(url)) return undefined;
    return parametersOf(url).find(([name, value]) => this.has(name, value))?.[0];
  }

  readonly has: IsSessionId = (name, value) => {
    if (value.length < SHORTEST.inCookie || !LIKELY_NAME.test(name)) return false;
    const pair = `${name}=${value}`;
    const verdicts = (this.#verdicts ??= new Map<string, boolean>());
    if (!verdicts.has(pair)) verdicts.set(pair, this.#judge(name, value));
    return verdicts.get(pair)!;
  };

  #judge(name: string, value: string): boolean {
    const { requestUrl, options, depth } = this.#job;
    const pair = `${name}=${value}`;
    // The page that linked this one has judged it. A cookie may only remember what was selected.
    if (requestUrl.includes(pair)) return options.session === name;
    const { links, counts } = (this.#linkCounts ??= this.#countParameters());
    const [named, carriers] = [counts.get(name) ?? 0, counts.get(pair) ?? 0];
    // A page that offers several values is a choice between them.
    if (this.#isInCookie(value)) return named === 0 || carriers > named / 2;
    // Further in, all links may well stay within what was selected.
    const mayOpenSession = depth === 0 || options.session === name;
    const looksRandom = value.length >= SHORTEST.inLinks && /\d/.test(value);
    return mayOpenSession && looksRandom && carriers > 1 && carriers === links;
  }

  #isInCookie(value: string): boolean {
    const set = this.#response.setCookies?.map((header) => header.split(';', 1)[0]!) ?? [];
    return [...set, ...(this.#job.cookie?.split('; ') ?? [])].some(
      (cookie) => cookie.endsWith(`=${value}`) && SESSION_COOKIE.test(cookie.slice(0, -value.length)),
    );
  }

  #countParameters(): LinkCounts {
    const { url } = this.#response;
    const hrefs = new Set(this.#content.links().map(({ href }) => href.split('#', 1)[0]!));
    const inSite = [...hrefs].filter((href) => href !== '' && URL.parse(href, url)?.origin === originOf(url));
    const counts = new Map<string, number>();
    for (const [name, value] of inSite.flatMap(parametersOf))
      for (const key of [name, `${name}=${value}`]) counts.set(key, (counts.get(key) ?? 0) + 1);
    return { links: inSite.length, counts };
  }
}

/** Takes session ids out of an item's key and its URLs. Text that only mentions one stays. */
export function itemWithoutSessionIds(item: EmittedItem, isSessionId?: IsSessionId): EmittedItem {
  const { key, json } = item;
  if (!SESSION_HINT.test(json) && (key === undefined || !SESSION_HINT.test(key))) return item;
  const cleaned = { ...item, json: json.replace(URL_IN_JSON, (url) => withoutSessionId(url, isSessionId)) };
  return key === undefined ? cleaned : { ...cleaned, key: withoutSessionId(key, isSessionId) || key };
}
