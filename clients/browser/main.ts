// The panel's host in a web page served by the gateway.

import { mount } from "../panel/App";
import { Gateway } from "../shared/gateway";
import type { Message } from "../shared/protocol";
import { answer, webUrl, type Handlers } from "../shared/replies";
import { writeClipboard } from "./clipboard";
import { insertIntoScratchpad } from "./Scratchpad";

const base = new URL(".", location.href).href.slice(0, -1);
const gateway = new Gateway(() => ({ url: base }));

const handlers: Handlers = {
  ...gateway.searching,
  ...gateway.repositories,
  ...gateway.tokens,
  request_copy_code: ({ code }) => writeClipboard(code),
  request_insert_code: ({ code }) => insertIntoScratchpad(code),
  request_open_url: ({ url }) => {
    open(webUrl(url), "_blank", "noopener,noreferrer");
  },
  request_sign_in: () => {
    location.assign(`${base}/auth/login?next=${encodeURIComponent(location.pathname + location.search)}`);
  },
  request_sign_out: async () => {
    await gateway.call("POST", "/auth/logout", {});
    location.assign(`${base}/`);
  },
};

let deliver: (message: Message) => void;

mount(document.getElementById("panel") ?? document.body, {
  features: ["repositories", "session", "links"],
  route: location.search,
  post: (message) => void answer(handlers, message).then(deliver),
  listen: (listener) => {
    deliver = listener;
    addEventListener("popstate", () => listener({ type: "code_search_show", value: { route: location.search } }));
  },
  saveRoute: (route, replace) => {
    history[replace ? "replaceState" : "pushState"](null, "", route === "?" ? location.pathname : route);
  },
});
