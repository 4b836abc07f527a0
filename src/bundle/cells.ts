// Rows of a CSV file, a line at a time. csv-parse takes ten times as long for a row once it has to tell line numbers.

/** The cells of a row, trimmed. `open`: the text ends inside quotes, so the row goes on in the next line. */
export function splitRow(row: string, delimiter: string): { cells: string[]; open: boolean } {
  const cells: string[] = [];
  for (let at = 0; at <= row.length;) {
    let quoted = '';
    while (row[at] === ' ') at++;
    if (row[at] === '"') {
      let close = row.indexOf('"', at + 1);
      while (close >= 0 && row[close + 1] === '"') close = row.indexOf('"', close + 2);
      if (close < 0) return { cells, open: true };
      quoted = row.slice(at + 1, close).replaceAll('""', '"');
      at = close + 1;
    }
    const next = row.indexOf(delimiter, at);
    const end = next < 0 ? row.length : next;
    cells.push((quoted + row.slice(at, end)).trim());
    at = end + 1;
  }
  return { cells, open: false };
}
