import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Search } from "../shared/protocol";
import type { Bridge } from "./host";
import { formatRoute, NO_SEARCH, parseRoute, type Route } from "./route";

export interface Navigation {
  route: Route;
  /** The latest search, which is kept while another view is open. */
  search: Search;
  navigate: (route: Route, replace?: boolean) => void;
  /** Searches for a query being typed. One run of typing makes one history entry. */
  type: (query: string) => void;
  endTyping: () => void;
}

export function useNavigation(bridge: Bridge): Navigation {
  const [route, setRoute] = useState(() => parseRoute(bridge.host.route ?? ""));
  const latest = useRef({ route, search: NO_SEARCH, typing: false }).current;
  latest.route = route;
  if (route.view === "search") {
    const { query, language, repoUrl, branch, page } = route;
    latest.search = { query, language, repoUrl, branch, page };
  }

  const [actions] = useState(() => {
    const endTyping = () => {
      latest.typing = false;
    };
    const navigate = (next: Route, replace = false) => {
      endTyping();
      setRoute(next);
      const saved = formatRoute(next);
      const unchanged = saved === formatRoute(latest.route);
      // After the render, which sends the search: a browser takes milliseconds to write its history.
      queueMicrotask(() => bridge.host.saveRoute?.(saved, replace || unchanged));
    };
    const type = (query: string) => {
      if (query === latest.search.query && latest.route.view === "search") return;
      navigate({ ...latest.search, view: "search", query, page: 1 }, latest.typing);
      latest.typing = true;
    };
    return { navigate, type, endTyping };
  });

  useLayoutEffect(
    () =>
      bridge.subscribe(({ type, value }) => {
        if (type === "code_search_show") actions.navigate(parseRoute((value as { route: string }).route), true);
      }),
    [],
  );

  return { route, search: latest.search, ...actions };
}
