import type { FileAddress, Rows, Search } from "../shared/protocol";

export interface FileRoute extends FileAddress {
  view: "file";
  rows?: Rows | undefined;
}

export type Route = ({ view: "search" } & Search) | FileRoute | { view: "repositories" | "tokens" };

export const NO_SEARCH: Search = { query: "", language: "", repoUrl: "", branch: "", page: 1 };

export function parseRoute(queryString: string): Route {
  const parameters = new URLSearchParams(queryString);
  const text = (name: string) => parameters.get(name) ?? "";
  const view = text("view");
  if (view === "repositories" || view === "tokens") return { view };
  const scope = { repoUrl: text("repo"), branch: text("branch") };
  if (text("file")) {
    return { view: "file", ...scope, filePath: text("file"), commit: text("commit"), rows: parseRows(text("line")) };
  }
  const page = /^[1-9]\d{0,5}$/.test(text("page")) ? Number(text("page")) : 1;
  return { view: "search", ...scope, query: text("q"), language: text("lang"), page };
}

export function formatRoute(route: Route): string {
  const given = Object.entries(parametersOf(route)).filter((entry): entry is [string, string] => Boolean(entry[1]));
  // Slashes and colons are legal in a query string, and links read better with them.
  return "?" + new URLSearchParams(given).toString().replaceAll("%2F", "/").replaceAll("%3A", ":");
}

function parametersOf(route: Route): Record<string, string | undefined> {
  switch (route.view) {
    case "search": {
      const page = route.page > 1 ? String(route.page) : "";
      return { q: route.query, lang: route.language, repo: route.repoUrl, branch: route.branch, page };
    }
    case "file": {
      const line = route.rows && formatRows(route.rows);
      return { repo: route.repoUrl, file: route.filePath, line, branch: route.branch, commit: route.commit };
    }
    default:
      return { view: route.view };
  }
}

function parseRows(text: string): Rows | undefined {
  const [, start, end = start] = /^([1-9]\d*)(?:-([1-9]\d*))?$/.exec(text) ?? [];
  return start ? rowsBetween(Number(start), Number(end)) : undefined;
}

export function rowsBetween(one: number, other: number): Rows {
  return { startRow: Math.min(one, other), endRow: Math.max(one, other) };
}

export function formatRows({ startRow, endRow }: Rows): string {
  return startRow === endRow ? String(startRow) : `${startRow}-${endRow}`;
}
