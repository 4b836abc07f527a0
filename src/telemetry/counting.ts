// Counts in the words of logs, summaries and tables.

export const grouped = (count: number): string => String(count).replace(/\B(?=(\d{3})+$)/g, ',');

export const counted = (count: number, noun: string): string => `${grouped(count)} ${noun}${count === 1 ? '' : 's'}`;

/** Each count that is not 0, followed by its label. */
export const tallied = (counts: Readonly<Record<string, number | undefined>>): string[] =>
  Object.entries(counts).flatMap(([label, count]) => (count ? [`${grouped(count)} ${label}`] : []));
