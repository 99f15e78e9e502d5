import { useEffect, useState } from "preact/hooks";
import { isBusy } from "../catalogue";
import { usePanel } from "../context";
import { useAnswer, usePolling } from "../requests";
import { FailureNotice } from "../widgets/Notice";
import { Pager } from "../widgets/Pager";
import { AddRepository } from "./AddRepository";
import { RepositoryRow } from "./RepositoryRow";

const PAGE_SIZE = 20;
const BUSY_POLL_MS = 700;
const IDLE_POLL_MS = 2500;

export function RepositoriesView() {
  const { bridge, t, identity } = usePanel();
  const [wanted, setWanted] = useState({ repoName: "", page: 1, pageSize: PAGE_SIZE });
  const { value: page, failure, reload } = useAnswer(bridge, "request_codesearch_repository_list", wanted);
  usePolling(reload, page?.content.some(isBusy) ? BUSY_POLL_MS : IDLE_POLL_MS);
  useEffect(() => {
    // The last page's last repository was removed.
    if (page?.total && !page.content.length) setWanted({ ...wanted, page: page.totalPage });
  }, [page]);

  return (
    <main class="page">
      <div class="column">
        <div class="title">
          <h1>
            {t.repositories} <span class="muted">{page?.total}</span>
          </h1>
          <input
            type="search"
            aria-label={t.filterRepositories}
            placeholder={t.filterRepositories}
            value={wanted.repoName}
            onInput={(event) => setWanted({ ...wanted, repoName: event.currentTarget.value, page: 1 })}
          />
        </div>
        {identity && (identity.isAdmin ? <AddRepository onAdded={reload} /> : <p class="muted">{t.readOnly}</p>)}
        {failure && <FailureNotice failure={failure} retry={reload} />}
        {page?.total === 0 && (
          <p class="notice">
            {wanted.repoName ? t.noOptions : identity?.isAdmin ? t.noRepositories : t.nothingIndexedReader}
          </p>
        )}
        <ul class="rows">
          {page?.content.map((repository) => (
            <RepositoryRow key={repository.id} repository={repository} onChanged={reload} />
          ))}
        </ul>
        <Pager page={wanted.page} pages={page?.totalPage ?? 0} onPage={(to) => setWanted({ ...wanted, page: to })} />
      </div>
    </main>
  );
}
