// `console` can't tell which crawl calls it, so it masks the secrets of all the crawls that this thread has served.
import { mask } from '../../src/model/secrets.js';

let known: readonly string[] = [];

export function learnSecrets(secrets: readonly string[]): void {
  known = [...new Set([...known, ...secrets])].sort((a, b) => b.length - a.length);
}

export const maskKnownSecrets = (text: string): string => mask(text, known);
