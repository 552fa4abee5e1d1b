// CSV by RFC 4180, which is safe to open in a spreadsheet.

export type Cell = string | number | boolean | null | undefined;

/** Spreadsheets skip white space before a formula, and some take the full-width signs too. */
const FORMULA = /^(?:[\t\r\n]|\s*[=+\-@＝＋－＠])/;
/** Where the list separator is a semicolon or a tab, a cell may begin after one, whatever the quotes say. */
const INNER_FORMULA = /([;\t\r\n])(?=[ "]*[=+\-@])/g;

function field(cell: Cell): string {
  if (typeof cell !== "string") return String(cell ?? "");
  const text = (FORMULA.test(cell) ? `'${cell}` : cell).replace(INNER_FORMULA, "$1'");
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export function toCsv<T>(rows: readonly T[], columns: Record<string, (row: T) => Cell>): string {
  const lines = [Object.keys(columns), ...rows.map((row) => Object.values(columns).map((cell) => cell(row)))];
  return lines.map((cells) => `${cells.map(field).join(",")}\r\n`).join("");
}
