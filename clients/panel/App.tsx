import { render } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Failure } from "../shared/protocol";
import { useCatalogue } from "./catalogue";
import { PanelContext, type Panel } from "./context";
import { Header } from "./Header";
import { Bridge, type Host } from "./host";
import { RepositoriesView } from "./manage/RepositoriesView";
import { TokensView } from "./manage/TokensView";
import { useNavigation } from "./navigation";
import { useTexts } from "./preferences";
import { useAnswer } from "./requests";
import { QueryBox } from "./search/QueryBox";
import { SearchView } from "./search/SearchView";
import { onKeys } from "./widgets/keys";
import "./styles/index.css";

const SUCCESS_TOAST_MS = 2000;
const FAILURE_TOAST_MS = 8000;

/** Starts the panel inside an element. */
export function mount(element: Element, host: Host): void {
  render(<App bridge={new Bridge(host)} />, element);
}

function App({ bridge }: { bridge: Bridge }) {
  const [t, switchLocale] = useTexts(bridge.host);
  const { route, search, navigate, type, endTyping } = useNavigation(bridge);
  const answer = useAnswer(bridge, "request_codesearch_code_list", search.query.trim() ? search : undefined);
  const me = useAnswer(bridge, "request_identity", bridge.has("repositories") ? {} : undefined);
  const catalogue = useCatalogue(bridge);
  const input = useRef<HTMLTextAreaElement>(null);
  const [toast, setToast] = useState<{ text: string; failed: boolean }>();
  const searching = route.view === "search" || route.view === "file";

  const panel = useMemo<Panel>(() => {
    const report: Panel["report"] = (action, success) => {
      action.then(
        () => setToast(success ? { text: success, failed: false } : undefined),
        (error: unknown) => setToast({ text: Failure.from(error).message, failed: true }),
      );
    };
    return { bridge, t, identity: me.value, navigate, report };
  }, [t, me.value]);

  useEffect(() => {
    const timer = setTimeout(() => setToast(undefined), toast?.failed ? FAILURE_TOAST_MS : SUCCESS_TOAST_MS);
    return () => clearTimeout(timer);
  }, [toast]);

  // A server that was away at first is back.
  useEffect(() => {
    if (me.failure && !catalogue.failure) me.reload();
  }, [catalogue.failure]);

  // The repositories may change while their page is open.
  useEffect(() => {
    if (route.view !== "repositories") return undefined;
    return () => {
      catalogue.reload();
      answer.reload();
    };
  }, [route.view]);

  useEffect(() => {
    const subject = route.view === "file" ? route.filePath : route.view === "search" ? route.query : t[route.view];
    document.title = subject.trim() ? `${subject.slice(0, 80)} · codesearch` : "codesearch";
  }, [route, t]);

  useLayoutEffect(() => {
    const focusQuery = () => {
      input.current?.focus();
      input.current?.select();
    };
    if (route.view === "search") input.current?.focus();
    addEventListener("keydown", (event) => {
      if (!(event.target as Element).matches("input, textarea")) onKeys(event, { "/": focusQuery });
    });
    bridge.subscribe((message) => {
      if (message.type === "code_search_focus") focusQuery();
    });
  }, []);

  const submit = () => {
    navigate({ ...search, view: "search" });
    if (!answer.loading) answer.reload();
  };

  return (
    <PanelContext.Provider value={panel}>
      <Header view={route.view} search={search} onSwitchLocale={switchLocale}>
        <QueryBox
          input={input}
          query={search.query}
          busy={answer.loading}
          onEdit={type}
          onSubmit={submit}
          onBlur={endTyping}
          onDown={() => document.querySelector<HTMLElement>(".hit-link")?.focus()}
        />
      </Header>
      {searching && (
        <SearchView {...{ search, answer, catalogue, input }} file={route.view === "file" ? route : undefined} />
      )}
      {route.view === "repositories" && <RepositoriesView />}
      {route.view === "tokens" && <TokensView />}
      <div class="toasts" aria-live="polite">
        {toast && <p class={toast.failed ? "toast failed" : "toast"}>{toast.text}</p>}
      </div>
    </PanelContext.Provider>
  );
}
