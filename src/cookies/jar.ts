import type { Store, Write } from '../model/backend.js';
import { QueueMap } from '../model/bounded-map.js';
import { digest } from '../model/identity.js';
import type { BrowserCookie } from '../model/job.js';
import { LIMITS } from '../model/limits.js';
import type { SetCookie } from '../model/outcome.js';
import { readTextFile } from '../model/text-file.js';
import type { CrawlKeys } from '../store/keys.js';
import { scanJson } from '../store/reading.js';
import { parseCookieFile } from './cookie-file.js';
import { type Cookie, domainsOf, isSecure, parseSetCookie, pathMatches } from './cookie.js';

/** The numbers come from the jar's own clock, which ticks at each use. */
interface KeptCookie extends Cookie {
  readonly created: number;
  used: number;
}

const isLive = ({ expires }: Cookie, now: number): boolean => expires === undefined || expires > now;

/** The cookies of one crawl. They are all in memory, and each domain's are stored under one key. */
export class Jar {
  /** No list is empty, and the least recently used domain comes first. */
  readonly #byDomain = new QueueMap<string, KeptCookie[]>();
  readonly #changed = new Set<string>();
  readonly #keys: CrawlKeys;
  #count = 0;
  #clock = 0;
  #importedFile?: string;

  private constructor(keys: CrawlKeys) {
    this.#keys = keys;
  }

  static async load(store: Store, keys: CrawlKeys, cookieFile: string | null): Promise<Jar> {
    const jar = new Jar(keys);
    for await (const [key, cookies] of scanJson<KeptCookie[]>(store, keys.cookies.all)) {
      jar.#setDomain(keys.cookies.rest(key), cookies);
      jar.#clock = Math.max(jar.#clock, ...cookies.map(({ used }) => used));
    }
    (await jar.prepareImport(store, cookieFile))();
    return jar;
  }

  /**
   * Reads the file, which may be refused, and gives the function that imports it.
   * It is imported only if it has changed, so that it doesn't undo what the site has set since.
   */
  async prepareImport(store: Store, cookieFile: string | null): Promise<() => void> {
    if (cookieFile === null) return () => undefined;
    const text = readTextFile(cookieFile);
    const [imported] = await store.getMany([this.#keys.cookieFile]);
    if (imported?.toString() === digest(text)) return () => undefined;
    const cookies = parseCookieFile(text, cookieFile);
    return () => {
      const now = Date.now();
      for (const cookie of cookies) if (isLive(cookie, now)) this.#put(cookie, now);
      this.#importedFile = digest(text);
    };
  }

  /** The `Cookie` header for a request. */
  header(url: string): string | undefined {
    if (this.#count === 0) return undefined;
    const target = new URL(url);
    const secure = isSecure(target);
    const cookies = this.#ofHost(target.hostname)
      .filter((cookie) => (secure || !cookie.secure) && pathMatches(cookie.path, target.pathname))
      .sort((a, b) => b.path.length - a.path.length || a.created - b.created);
    if (cookies.length === 0) return undefined;
    this.#clock++;
    for (const cookie of cookies) cookie.used = this.#clock;
    return cookies.map(({ name, value }) => (name === '' ? value : `${name}=${value}`)).join('; ');
  }

  /** The host's cookies for every path, as a page's scripts may ask for any. */
  forBrowser(url: string): BrowserCookie[] {
    return this.#ofHost(new URL(url).hostname).map(({ name, value, domain, hostOnly, path, secure, httpOnly }) => {
      return { name, value, domain: hostOnly ? domain : `.${domain}`, path, secure, httpOnly };
    });
  }

  accept(cookies: readonly SetCookie[]): void {
    const now = Date.now();
    for (const { url, header, sentAt } of cookies) {
      const source = URL.parse(url);
      const cookie = source && parseSetCookie(header, source, now, sentAt);
      if (cookie && (isSecure(source) || !this.#shadowsSecure(cookie))) this.#put(cookie, now);
    }
  }

  /** What has changed since the last call. */
  takeWrites(): Write[] {
    const writes = [...this.#changed].map((domain): Write => {
      const [key, cookies] = [this.#keys.cookies.key(domain), this.#byDomain.get(domain)];
      return cookies ? { key, value: JSON.stringify(cookies) } : { key };
    });
    if (this.#importedFile !== undefined) writes.push({ key: this.#keys.cookieFile, value: this.#importedFile });
    this.#changed.clear();
    this.#importedFile = undefined;
    return writes;
  }

  #ofHost(hostname: string): KeptCookie[] {
    const now = Date.now();
    return domainsOf(hostname).flatMap((domain) => {
      const cookies = this.#byDomain.get(domain) ?? [];
      this.#setDomain(domain, cookies);
      return cookies.filter((cookie) => isLive(cookie, now) && (domain === hostname || !cookie.hostOnly));
    });
  }

  /** A page on plain HTTP may not replace a cookie that was set as `Secure`. */
  #shadowsSecure({ domain, name, path }: Cookie): boolean {
    return this.#ofHost(domain).some((kept) => kept.secure && kept.name === name && pathMatches(kept.path, path));
  }

  #put(cookie: Cookie, now: number): void {
    const { domain, name, path, hostOnly } = cookie;
    const before = this.#byDomain.get(domain) ?? [];
    const old = before.find((kept) => kept.name === name && kept.path === path && kept.hostOnly === hostOnly);
    if (!old && !isLive(cookie, now)) return;
    const used = ++this.#clock;
    // The spread comes last. If it came first, V8 would give each cookie a hidden class of its own.
    const cookies = [...before, { created: old?.created ?? used, used, ...cookie }]
      .filter((kept) => kept !== old && isLive(kept, now))
      .sort((a, b) => a.used - b.used);
    this.#setDomain(domain, cookies.slice(-LIMITS.cookiesPerHost.value));
    this.#changed.add(domain);

    while (this.#count > LIMITS.cookiesPerCrawl.value) {
      const oldest = this.#byDomain.oldestKey!;
      this.#setDomain(oldest, []);
      this.#changed.add(oldest);
    }
  }

  /** Also makes it the most recently used domain. */
  #setDomain(domain: string, cookies: KeptCookie[]): void {
    this.#count += cookies.length - (this.#byDomain.get(domain)?.length ?? 0);
    this.#byDomain.delete(domain);
    if (cookies.length > 0) this.#byDomain.set(domain, cookies);
  }
}
