// What is done to a page between its loading and its reading.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Locator, Page } from 'playwright-core';
import { messageOf } from '../../src/model/errors.js';
import { LIMITS } from '../../src/model/limits.js';
import type { RenderOptions } from '../../src/model/request.js';
import { FetchError } from '../fetch/error.js';
import { MEASURE, noteRows, type Rows, SCROLL_A_SCREEN, SCROLL_TO_END, SCROLL_TO_TOP } from './markup.js';
import type { Traffic } from './traffic.js';

export type Drive = (page: Page) => Promise<void>;

/** A page counts as built once it has asked for nothing for this long. */
const QUIET_MS = 500;
/** Where `waitFor` says when it is built, only what is under way is waited for. */
const SHORT_QUIET_MS = 100;
const MOST_QUIET_WAIT_MS = 10_000;
const QUIET_CHECK_MS = 25;
/** How long to look for something that may never come. */
const PATIENCE_MS = 3000;
/** A list that recycles its rows mostly has the next ones at hand. */
const ROWS_QUIET_MS = 10;
/** Others show placeholders until the scrolling has paused. */
const ROWS_FILL_MS = 300;
/** The page has ended when this many scrolls or clicks in a row have added nothing. */
const MOST_FRUITLESS = 3;

const TWO_FRAMES = 'new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(done))))';

export class Actions {
  /** What is being waited for, to name in a time-out. */
  doing = 'loading';

  readonly #page: Page;
  readonly #traffic: Traffic;
  /** How many times a wait for rows to be filled in has changed nothing. It is -Infinity once one has. */
  #vainWaits = 0;

  constructor(page: Page, traffic: Traffic) {
    this.#page = page;
    this.#traffic = traffic;
  }

  async perform(
    url: string,
    { waitFor, click, times = 1, scroll = 0 }: RenderOptions,
    drive: Drive | undefined,
    isLogin: boolean,
  ): Promise<void> {
    const traffic = this.#traffic;
    if (isLogin && drive) traffic.initiator = 'login';
    await this.#page.goto(url, { waitUntil: 'domcontentloaded' });
    const acts = click !== undefined || scroll > 0 || drive !== undefined;
    if (acts || waitFor === undefined) await this.#settle();

    // `waitFor` may name what the actions need, or what they bring about.
    if (waitFor !== undefined && (click !== undefined || scroll > 0))
      await this.#appears('waitFor', waitFor, PATIENCE_MS);
    if (click !== undefined) await this.#click(click, times);
    if (scroll > 0) await this.#scroll(scroll, click !== undefined);
    if (drive) await this.#drive(drive);
    if (waitFor !== undefined) {
      this.doing = `waiting for "${waitFor}" (waitFor)`;
      await this.#appears('waitFor', waitFor, 0);
      await this.#settle(SHORT_QUIET_MS, QUIET_MS);
    }
    this.doing = 'reading the page';
  }

  /**
   * Waits until the page has asked for nothing for `quietMs`. That counts from when it has drawn its last answer, so a slow
   * machine doesn't pass for a finished page. A page that polls is never quiet, so this waits at most `mostMs`.
   */
  async #settle(quietMs = QUIET_MS, mostMs = MOST_QUIET_WAIT_MS): Promise<void> {
    const began = performance.now();
    let watched: { idleMark?: number; drawnAt: number } = { drawnAt: Infinity };
    while (performance.now() - began < mostMs && !this.#page.isClosed()) {
      const { idleMark } = this.#traffic;
      if (idleMark !== watched.idleMark) {
        const next = (watched = { idleMark, drawnAt: Infinity });
        const drawn = (): number => (next.drawnAt = performance.now());
        if (idleMark !== undefined) this.#page.evaluate(TWO_FRAMES).then(drawn, drawn);
      } else if (performance.now() - watched.drawnAt >= quietMs) return;
      await sleep(QUIET_CHECK_MS);
    }
  }

  /** A time limit of 0 is none. */
  async #appears(option: 'waitFor' | 'click', selector: string, timeout: number): Promise<Locator | undefined> {
    const matches = this.#page.locator(selector);
    const enabled = this.#page.locator(':not(:disabled, [aria-disabled=true])');
    const first = (option === 'click' ? matches.and(enabled).filter({ visible: true }) : matches).first();
    try {
      await first.waitFor({ state: 'attached', timeout });
      return first;
    } catch (error) {
      if ((error as Error).name === 'TimeoutError') return undefined;
      if (!/pars(e|ing)|not a valid|Unknown engine/.test(messageOf(error))) throw error;
      throw new FetchError('step', `render: ${option} "${selector}" is no valid selector`);
    }
  }

  /** A banner or a "more" button is not on every page, so a missing one is no error. */
  async #click(selector: string, times: number): Promise<void> {
    await this.#repeat(times, async (done) => {
      this.doing = `clicking "${selector}"${times > 1 ? ` (${done} of ${times} done)` : ''}`;
      const target = await this.#appears('click', selector, PATIENCE_MS);
      if (times > 1) await this.#page.evaluate(noteRows('click'));
      if (!target) return false;
      const { initiator } = this.#traffic;
      if (initiator === 'script') this.#traffic.initiator = 'click';
      // Something may lie over it, or it has gone meanwhile.
      const clicked = await target
        .click({ timeout: PATIENCE_MS, noWaitAfter: true })
        .catch(() => target.dispatchEvent('click', undefined, { timeout: PATIENCE_MS }))
        .then(
          () => true,
          () => false,
        );
      await this.#settle();
      this.#traffic.initiator = initiator;
      // The button may be away or disabled until its rows have come.
      if (times > 1 && done === times - 1) await this.#appears('click', selector, PATIENCE_MS);
      return clicked;
    });
    if (times > 1) await this.#page.evaluate(noteRows('click'));
  }

  async #scroll(times: number, hasClicked: boolean): Promise<void> {
    const page = this.#page;
    if (hasClicked) {
      // A click scrolls to its target.
      await page.evaluate(SCROLL_TO_TOP);
      await this.#settle(ROWS_FILL_MS);
    }
    await page.evaluate(noteRows('jump'));
    await this.#repeat(times, async (done) => {
      this.doing = `scrolling (${done} of ${times} done)`;
      await page.evaluate(SCROLL_TO_END);
      await this.#settle();
      await page.evaluate(noteRows('jump'));
      while (await page.evaluate(SCROLL_A_SCREEN)) {
        await this.#awaitRows();
        await page.evaluate(noteRows('step'));
      }
      await page.evaluate(noteRows('step'));
      return true;
    });
  }

  /** The first screens show whether a list fills its rows in late. If it doesn't, only a sign of that is waited on. */
  async #awaitRows(): Promise<void> {
    const peek = async (quietMs: number): Promise<Rows> => {
      await this.#settle(quietMs);
      return this.#page.evaluate<Rows>(noteRows('peek'));
    };
    const first = await peek(ROWS_QUIET_MS);
    if (first.hasNew && this.#vainWaits >= (first.seemUnfilled ? 6 : 2)) return;
    let rows = await peek(ROWS_FILL_MS);
    for (let waits = 0; rows.seemUnfilled && this.#vainWaits < 2 && waits < 3; waits++) rows = await peek(ROWS_FILL_MS);
    if (first.hasNew) this.#vainWaits += rows.shown === first.shown ? 1 : -Infinity;
  }

  /** Until `act` gives false, or the page no longer grows. */
  async #repeat(times: number, act: (done: number) => Promise<boolean>): Promise<void> {
    let extent: unknown;
    for (let done = 0, fruitless = 0; done < times && fruitless < MOST_FRUITLESS; done++) {
      const previous = extent;
      if (times > 1) extent = await this.#page.evaluate(MEASURE);
      fruitless = extent === previous ? fruitless + 1 : 0;
      if (!(await act(done))) return;
    }
  }

  async #drive(drive: Drive): Promise<void> {
    this.doing = "running the spider's render function";
    if (this.#traffic.initiator === 'script') this.#traffic.initiator = 'drive';
    try {
      await drive(this.#page);
    } catch (error) {
      throw error instanceof FetchError ? error : new FetchError('step', messageOf(error).split('\nCall log:')[0]!);
    }
    await this.#settle();
    await this.#page.waitForLoadState('domcontentloaded');
  }

  async screenshot(): Promise<Buffer> {
    this.doing = 'taking the screenshot';
    const side = LIMITS.screenshotSide.value;
    return this.#page.screenshot({ fullPage: true, clip: { x: 0, y: 0, width: side, height: side } });
  }
}
