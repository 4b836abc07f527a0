// The columns that the page store's SQL tables must have, and the types that will do in PostgreSQL and MySQL.
import type { Column } from '../sql/database.js';
import { shapeProblem } from '../sql/sql-sink.js';

const TEXT = /^(text|character varying|(medium|long)text)$/;
const WHOLE = /^(integer|(big)?int)$/;
const KEY = /^(bytea|binary)$/;

const PAGES = {
  ...{ url: TEXT, final_url: TEXT, status: WHOLE, type: TEXT, title: TEXT, charset: TEXT, depth: WHOLE, step: TEXT },
  ...{ fetched_at: /^(timestamp|datetime)/, items: WHOLE, digest: TEXT, url_hash: KEY },
};
const LINKS = { from_url: TEXT, to_url: TEXT, text: TEXT, position: WHOLE, label: TEXT, from_hash: KEY };

export const hasHtml = (columns: readonly Column[]): boolean => columns.some(({ name }) => name === 'html');

export const pagesProblem = (columns: readonly Column[]): string | undefined =>
  shapeProblem(columns, hasHtml(columns) ? { ...PAGES, html: TEXT } : PAGES)?.message;

export const linksProblem = (columns: readonly Column[]): string | undefined => shapeProblem(columns, LINKS)?.message;
