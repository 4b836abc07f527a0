// Many sites refuse a password with status 200 and the same form again. The coordinator is told by a report.
import type { Handler } from '../../src/spider/spider.js';

const PASSWORD = 'input[type="password" i], input[name="password"]';
const LOG_OUT = /(log|sign)[-_]?(out|off)/i;

/** A form for changing the password has several such inputs, and a page that offers to log out is logged in. */
export const reportLoginForm: Handler = (page) => {
  if (page.type !== 'text/html' && page.type !== 'application/xhtml+xml') return;
  const asksForPassword = [...page.css('form')].some((form) => form.css(PASSWORD).length === 1);
  const offersLogout = [...page.css('a, form')].some((way) =>
    LOG_OUT.test(way.attr('href') ?? way.attr('action') ?? ''),
  );
  if (asksForPassword && !offersLogout) page.report('login form');
};
