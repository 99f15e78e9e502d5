export interface IndentStyle {
  insertSpaces: boolean;
  tabSize: number;
}

export function indentOf(line: string): string {
  return /^[ \t]*/.exec(line)?.[0] ?? "";
}

/** The leading white space that all non-blank lines share. */
export function commonIndent(lines: string[]): string {
  const [first = "", ...others] = lines.filter((line) => line.trim()).map(indentOf);
  let common = first;
  for (const indent of others) {
    while (!indent.startsWith(common)) common = common.slice(0, -1);
  }
  return common;
}

function restyle(lines: string[], { insertSpaces, tabSize }: IndentStyle): string[] {
  if (insertSpaces) return lines.map((line) => line.replace(/^\t+/, (tabs) => " ".repeat(tabs.length * tabSize)));
  // A single space aligns a comment's asterisks, and is no level of indentation.
  const widths = lines.map((line) => /^ {2,}/.exec(line)?.[0].length ?? Infinity);
  const level = widths.reduce((least, width) => Math.min(least, width), Infinity);
  return lines.map((line) =>
    line.replace(
      /^ {2,}/,
      (spaces) => "\t".repeat(Math.floor(spaces.length / level)) + " ".repeat(spaces.length % level),
    ),
  );
}

/** Re-indents code for a cursor that has `textBefore` to its left. */
export function fitToCursor(code: string, textBefore: string, style?: IndentStyle): string {
  const lines = code.split(/\r?\n/);
  const margin = commonIndent(lines).length;
  const flush = lines.map((line) => (line.trim() ? line.slice(margin) : ""));
  const indent = indentOf(textBefore);
  return (style ? restyle(flush, style) : flush).map((line, row) => (row && line ? indent + line : line)).join("\n");
}
