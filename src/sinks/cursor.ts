import type { Store, Write } from '../model/backend.js';
import { after, sortable, under, type CrawlKeys } from '../store/keys.js';
import { getJson, parseStored, scanJson } from '../store/reading.js';

/**
 * What one sink keeps in the store: its position, and notes by number or by name.
 * A cluster refuses the writes of a leader that was replaced, so a save also proves that this process still leads.
 */
export class Cursor {
  readonly #store: Store;
  readonly #key: string;

  constructor(store: Store, keys: CrawlKeys, sinkId: string) {
    this.#store = store;
    this.#key = keys.cursors.key(sinkId);
  }

  load<Position extends { next: number }>(): Promise<Position | undefined> {
    return getJson<Position>(this.#store, this.#key);
  }

  /** The position and the note are saved together. */
  async save<Position extends { next: number }>(
    position: Position,
    note?: [number: number, value: object],
  ): Promise<void> {
    const writes: Write[] = [{ key: this.#key, value: JSON.stringify(position) }];
    if (note) writes.push({ key: this.#noteKey(note[0]), value: JSON.stringify(note[1]) });
    await this.#store.batch(writes);
  }

  loadNote<Note>(number: number): Promise<Note | undefined> {
    return getJson<Note>(this.#store, this.#noteKey(number));
  }

  /** In the order of their numbers. */
  async notes<Note>(): Promise<Note[]> {
    const notes: Note[] = [];
    for await (const [, note] of scanJson<Note>(this.#store, under(`${this.#key}/`))) notes.push(note);
    return notes;
  }

  dropNote(number: number): Promise<void> {
    return this.#store.batch([{ key: this.#noteKey(number) }]);
  }

  /** The position is saved, and the named notes are deleted, together. */
  saveAndDrop<Position extends { next: number }>(position: Position, names: readonly string[]): Promise<void> {
    const dropped = names.map((name) => ({ key: this.#named + name }));
    return this.#store.batch([{ key: this.#key, value: JSON.stringify(position) }, ...dropped]);
  }

  putNamed(notes: ReadonlyMap<string, object>): Promise<void> {
    return this.#store.batch(
      [...notes].map(([name, note]) => ({ key: this.#named + name, value: JSON.stringify(note) })),
    );
  }

  async getNamed<Note>(names: readonly string[]): Promise<(Note | undefined)[]> {
    const stored = await this.#store.getMany(names.map((name) => this.#named + name));
    return stored.map((note) => note && parseStored<Note>(note));
  }

  /** In the order of their names, from the first or after `last`. */
  async listNamed<Note>(last: string | undefined, limit: number): Promise<Note[]> {
    const all = under(this.#named);
    const entries = await this.#store.range(last === undefined ? all : after(all, this.#named + last), limit);
    return entries.map(([, note]) => parseStored<Note>(note));
  }

  get #named(): string {
    return `${this.#key}.named/`;
  }

  #noteKey(number: number): string {
    return `${this.#key}/${sortable(number)}`;
  }
}
