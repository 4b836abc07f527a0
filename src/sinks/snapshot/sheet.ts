// The XML of one worksheet. No cell is a formula, so crawled text stays text.
import type { JsonValue } from '../../model/json.js';
import { quoted } from '../../model/quote.js';
import type { ColumnType } from '../columns/types.js';
import { DoesNotFit, type Report } from './report.js';
import { type Column, type Table, textOf, valueOf } from './tables.js';
import { DAY_MS, microsecondsPast, millisecondsOf } from './times.js';

export const XML_HEAD = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n';
export const SPREADSHEET_ML = 'http://schemas.openxmlformats.org/spreadsheetml/2006/main';

const LONGEST_CELL = 32_767;
/** Excel keeps 15 digits of a number. */
const LEAST_ROUNDED_INTEGER = 1e15;
/** Excel counts days from 1900, and is a day off before that year's March. */
const DAYS_BEFORE_1970 = 25_569;
const [FIRST_DAY, LAST_DAY] = [61, 2_958_465];

/** Places in the `cellXfs` below. `quoted` keeps text such as "=1+1" from becoming a formula when it is edited. */
const STYLE = { header: 1, day: 2, time: 3, quoted: 4 };

export const STYLES =
  `${XML_HEAD}<styleSheet xmlns="${SPREADSHEET_ML}">` +
  '<numFmts count="2"><numFmt numFmtId="164" formatCode="yyyy\\-mm\\-dd"/>' +
  '<numFmt numFmtId="165" formatCode="yyyy\\-mm\\-dd\\ hh:mm:ss"/></numFmts>' +
  '<fonts count="2"><font><sz val="11"/><name val="Calibri"/></font>' +
  '<font><b/><sz val="11"/><name val="Calibri"/></font></fonts>' +
  '<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>' +
  '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>' +
  '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>' +
  '<cellXfs count="5"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>' +
  '<xf numFmtId="0" fontId="1" fillId="0" borderId="0" xfId="0" applyFont="1" quotePrefix="1"/>' +
  '<xf numFmtId="164" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>' +
  '<xf numFmtId="165" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>' +
  '<xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0" quotePrefix="1"/></cellXfs>' +
  '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>';

const ENTITIES: Readonly<Record<string, string>> = {
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
  '\r': '&#13;',
};
// eslint-disable-next-line no-control-regex
const SPECIAL = /[&<>\0-\x08\x0b-\x1f\ufffe\uffff]/g;

/** What XML can't hold at all is written as `_xHHHH_`, which Excel reads back. */
export const escapeXml = (text: string): string =>
  text.replace(
    SPECIAL,
    (sign) => ENTITIES[sign] ?? `_x${sign.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}_`,
  );

/** Most text, which needs no escape, no style and no word about its spaces. */
// eslint-disable-next-line no-control-regex
const PLAIN = /^(?![\s=+\-@'])[^&<>_\0-\x1f\ud800-\udfff\ufffe\uffff]*$(?<!\s)/;

const textElement = (text: string): string =>
  `<t${text.trim() === text && !text.includes('\n') ? '' : ' xml:space="preserve"'}>${escapeXml(text)}</t>`;

/** Text that only looks like an escape is split in two runs. Not every reader would undo an escaped underscore. */
function inlineText(text: string): string {
  const runs = text.includes('_x') ? text.split(/(?<=_)(?=x[\da-fA-F]{4})/) : [text];
  return runs.length === 1 ? textElement(text) : runs.map((run) => `<r>${textElement(run)}</r>`).join('');
}

const lettersOf = (index: number): string =>
  (index >= 26 ? lettersOf(Math.floor(index / 26) - 1) : '') + String.fromCharCode(65 + (index % 26));

const isTime = (type: ColumnType): boolean => type === 'date' || type === 'datetime' || type === 'timestamp';

/** Nothing for a time that Excel can't hold. */
function serialOf(iso: string): number | undefined {
  const serial = millisecondsOf(iso) / DAY_MS + DAYS_BEFORE_1970;
  return serial >= FIRST_DAY && serial < LAST_DAY + 1 && microsecondsPast(iso) === 0 ? serial : undefined;
}

export async function* sheetXml(table: Table, name: string, report: Report): AsyncGenerator<string> {
  const { columns } = table;
  const letters = columns.map((_, i) => lettersOf(i));
  let row = 0;

  function textCell(text: string, field: string, style = /^\s*[=+\-@']/.test(text) ? STYLE.quoted : 0): string {
    if (text.length > LONGEST_CELL) {
      throw new DoesNotFit(
        `${quoted(field)} has ${text.length} characters in row ${row} of the sheet ${quoted(name)}, and Excel holds ` +
          `${LONGEST_CELL} in a cell. It begins ${quoted(text)}. Shorten it in the spider, or name another format`,
      );
    }
    return `"${style ? ` s="${style}"` : ''} t="inlineStr"><is>${inlineText(report.wellFormed(field, text))}</is></c>`;
  }

  /** From the end of its address on. A cell has a type of its own, so a mixed column loses none. */
  function cell(value: JsonValue, { field, type }: Column): string {
    if (typeof value === 'boolean') return value ? '" t="b"><v>1</v></c>' : '" t="b"><v>0</v></c>';
    if (typeof value === 'number' && !(Number.isSafeInteger(value) && Math.abs(value) >= LEAST_ROUNDED_INTEGER))
      return `"><v>${value}</v></c>`;
    const serial = isTime(type) ? serialOf(value as string) : undefined;
    if (serial !== undefined) return `" s="${type === 'date' ? STYLE.day : STYLE.time}"><v>${serial}</v></c>`;
    const text = textOf(value);
    const isPlain = text.length <= LONGEST_CELL && PLAIN.test(text);
    return isPlain ? `" t="inlineStr"><is><t>${text}</t></is></c>` : textCell(text, field);
  }

  // A date in a column of the usual width shows as ####.
  const widths = columns.map(({ field, type }, i) => {
    const width = Math.min(Math.max(field.length + 2, type === 'date' || !isTime(type) ? 12 : 20), 50);
    return `<col min="${i + 1}" max="${i + 1}" width="${width}" customWidth="1"/>`;
  });
  row++;
  const header = columns.map(({ field }, i) => `<c r="${letters[i]}1${textCell(field, field, STYLE.header)}`);
  yield (
    `${XML_HEAD}<worksheet xmlns="${SPREADSHEET_ML}"><dimension ref="A1:${letters.at(-1) ?? 'A'}${table.rows + 1}"/>` +
    '<sheetViews><sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>' +
    `</sheetView></sheetViews>${widths.length > 0 ? `<cols>${widths.join('')}</cols>` : ''}` +
    `<sheetData><row r="1">${header.join('')}</row>`
  );

  const openings = letters.map((letter) => `<c r="${letter}`);
  for await (const { items } of table.read()) {
    let xml = '';
    for (const item of items) {
      const number = String(++row);
      xml += `<row r="${number}">`;
      for (let i = 0; i < columns.length; i++) {
        const value = valueOf(item, columns[i]!.field);
        if (value !== null) xml += openings[i]! + number + cell(value, columns[i]!);
      }
      xml += '</row>';
    }
    yield xml;
  }
  yield '</sheetData></worksheet>';
}
