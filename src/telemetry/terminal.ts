// Logs for people, above a progress line that stays at the bottom.
import type { WriteStream } from 'node:tty';
import { escapeControls, escapeLines } from './escaping.js';
import type { LogEntry, LogLevel } from './logs.js';

const COLOURS = { grey: 90, red: 31, green: 32, yellow: 33, cyan: 36 } as const;
export type Colour = keyof typeof COLOURS;

const LEVEL_COLOURS: Record<LogLevel, Colour> = { debug: 'grey', info: 'cyan', warn: 'yellow', error: 'red' };
const CLEAR_LINE = '\r\x1b[2K';

export class Terminal {
  #progress = '';
  #lastMessage?: string;
  readonly #coloured: boolean;

  constructor(
    private readonly stream: WriteStream,
    private readonly namesCrawls: boolean,
  ) {
    this.#coloured = stream.isTTY && stream.hasColors();
  }

  /** Whether it can rewrite a line. */
  get live(): boolean {
    return this.stream.isTTY && process.env.TERM !== 'dumb';
  }

  paint(colour: Colour, text: string): string {
    return this.#coloured ? `\x1b[${COLOURS[colour]}m${text}\x1b[39m` : text;
  }

  readonly log = ({ time, level, crawl, message, fields }: LogEntry): void => {
    const details = Object.entries(fields)
      .map(([name, value]) => [name, typeof value === 'string' ? value : JSON.stringify(value)] as const)
      .filter(([, value]) => value.length < 8 || !(message.includes(value) || value === this.#lastMessage))
      .map(([name, value]) => ` ${name}=${value}`);
    this.#lastMessage = message;
    // Further lines are indented, so that crawled text can't pass for a line of the log.
    const indented = (text: string): string => escapeLines(text).replaceAll('\n', '\n    ');
    const clock = this.paint('grey', new Date(time).toTimeString().slice(0, 8));
    const about = this.namesCrawls && crawl !== undefined ? `${crawl}: ` : '';
    const label = this.paint(LEVEL_COLOURS[level], level.padEnd(5));
    this.print(`${clock} ${label} ${about}${indented(message)}${this.paint('grey', indented(details.join('')))}`);
  };

  /** `text` is written as it is, so crawled text in it must be escaped already. */
  print(text: string): void {
    const progress = this.#progress;
    this.progress('');
    this.stream.write(`${text}\n`);
    this.progress(progress);
  }

  /**
   * Has the progress line make way for whatever else is written to these streams, such as items and a spider's
   * `console`. Returns the function that ends this.
   */
  makeWayFor(streams: readonly WriteStream[]): () => void {
    const shared = streams.filter(({ isTTY }) => isTTY);
    for (const stream of shared) {
      const write = stream.write.bind(stream) as (...args: unknown[]) => boolean;
      stream.write = (...args: unknown[]) => (this.progress(''), write(...args));
    }
    return () => shared.forEach((stream) => Reflect.deleteProperty(stream, 'write'));
  }

  /** Empty text removes the line. */
  progress(text: string): void {
    // A line that wrapped could not be rewritten.
    const line = escapeControls(text).slice(0, (this.stream.columns || 80) - 1);
    if (line === this.#progress) return;
    // Emptied first, as this write too is one that the line makes way for.
    this.#progress = '';
    this.stream.write(CLEAR_LINE + line);
    this.#progress = line;
  }
}
