import type { Panel } from "../context";

/** What the host can do with a piece of code. `openUrl` is missing when the repository has no web page. */
export function codeActions({ bridge, t, report }: Panel, source: { code: string; filePath: string; url: string }) {
  const { code, filePath, url } = source;
  return {
    copy: () => report(bridge.request("request_copy_code", { code }), t.copied),
    insert: () => report(bridge.request("request_insert_code", { code, filePath }), t.inserted),
    openUrl: url ? () => report(bridge.request("request_open_url", { url })) : undefined,
  };
}
