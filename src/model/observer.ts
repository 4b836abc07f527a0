/** How a request, or one try of it, ended: the `result` label of the metrics. */
export type RequestResult = 'fetched' | 'unchanged' | 'gone' | 'failed' | 'skipped' | 'retried' | 'redirected';

/** What a crawl tells the metrics. Gauges are read from its status instead. */
export interface CrawlObserver {
  request(step: string, result: RequestResult): void;
  response(seconds: number, bytes: number): void;
  items(count: number): void;
  commit(seconds: number): void;
}

/** The part of a pino logger that the coordinator uses. */
export type Log = Record<'debug' | 'info' | 'warn' | 'error', (fields: object, message: string) => void>;
