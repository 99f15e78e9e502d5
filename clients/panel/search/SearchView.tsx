import type { RefObject } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Hit, Search } from "../../shared/protocol";
import type { Catalogue } from "../catalogue";
import { FileView } from "../code/FileView";
import { usePanel } from "../context";
import type { Answer } from "../requests";
import type { FileRoute } from "../route";
import { onKeys } from "../widgets/keys";
import { FailureNotice } from "../widgets/Notice";
import { Filters } from "./Filters";
import { routeTo } from "./HitCard";
import { Results } from "./Results";
import { Welcome } from "./Welcome";

interface Props {
  search: Search;
  answer: Answer<"request_codesearch_code_list">;
  file: FileRoute | undefined;
  catalogue: Catalogue;
  input: RefObject<HTMLTextAreaElement | null>;
}

/** The results, and the open file: beside them in a wide window, over them in a narrow one. */
export function SearchView({ search, answer, file, catalogue, input }: Props) {
  const { bridge, t, navigate, report } = usePanel();
  const scroller = useRef<HTMLDivElement>(null);
  const [lastViewed, setLastViewed] = useState<Hit>();
  const viewed =
    file?.repoUrl === lastViewed?.repoUrl && file?.filePath === lastViewed?.filePath ? lastViewed : undefined;
  const links = () => [...(scroller.current?.querySelectorAll<HTMLElement>(".hit-link") ?? [])];
  const { asked, value: page, failure } = answer;

  useLayoutEffect(() => {
    scroller.current?.scrollTo(0, 0);
    // The pager's button is now far below, or gone.
    if (document.activeElement?.closest(".pager")) links()[0]?.focus({ preventScroll: true });
  }, [JSON.stringify(asked)]);

  useLayoutEffect(() => {
    if (file || document.activeElement !== document.body) return;
    links()[page?.content.findIndex((hit) => hit.id === lastViewed?.id) ?? -1]?.focus({ preventScroll: true });
  }, [Boolean(file)]);

  const change = (changed: Partial<Search>) => navigate({ ...search, page: 1, ...changed, view: "search" });
  const view = (hit: Hit) => {
    const { repoUrl, filePath, branch, commit, startRow, endRow } = hit;
    if (bridge.has("editor")) {
      report(bridge.request("request_open_file", { repoUrl, filePath, branch, commit, startRow, endRow }));
    } else {
      setLastViewed(hit);
      // Back leads to the results, however many files were looked at.
      navigate(routeTo(hit), Boolean(file));
    }
  };
  const move = (step: number) => () => {
    const all = links();
    const next = all.findIndex((link) => link.closest(".hit")?.contains(document.activeElement)) + step;
    (next < 0 ? input.current : all[next])?.focus({ preventScroll: true });
    all[next]?.closest(".hit")?.scrollIntoView({ block: "nearest" });
  };
  const step = (by: number) => {
    const next = (page?.content.findIndex((hit) => hit.id === viewed?.id) ?? -1) + by;
    const hit = page?.content[next];
    if (hit) view(hit);
    links()[next]?.closest(".hit")?.scrollIntoView({ block: "nearest" });
  };
  const keys = { ArrowDown: move(1), j: move(1), ArrowUp: move(-1), k: move(-1) };

  // Left alone by a keystroke, whose request goes out only after the render.
  const results = useMemo(
    () =>
      asked &&
      page && (
        <Results
          search={asked}
          page={page}
          viewed={viewed}
          reload={answer.reload}
          onChange={(changed) => navigate({ ...asked, page: 1, ...changed, view: "search" })}
          onView={view}
        />
      ),
    [page, viewed, file],
  );

  function body() {
    if (failure) return <FailureNotice failure={failure} retry={answer.reload} />;
    if (!page || (!page.total && catalogue.total === 0)) {
      if (answer.loading) return <p class="notice late">{t.loading}</p>;
      return <Welcome catalogue={catalogue} onExample={(query) => change({ query })} />;
    }
    return results;
  }

  return (
    <main class={!file ? "panes" : asked ? "panes with-file" : "panes only-file"}>
      <section class="search" aria-label={t.search}>
        <div class="toolbar column">
          <Filters search={search} catalogue={catalogue} onChange={change} />
          <p class="count" role="status">
            {page && t.resultCount(page.total, page.truncated)}
          </p>
        </div>
        <div ref={scroller} class="results" aria-busy={answer.loading} onKeyDown={(event) => onKeys(event, keys)}>
          <div class="column">{body()}</div>
        </div>
      </section>
      {file && (
        <FileView route={file} hit={viewed} onStep={step} onClose={() => navigate({ ...search, view: "search" })} />
      )}
    </main>
  );
}
