/** A pattern that matches just this text. `RegExp.escape` needs Node 24. */
export const escapeRegex = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
