import type { Hit } from "../../shared/protocol";
import { codeActions } from "../code/actions";
import { Snippet } from "../code/Snippet";
import { usePanel } from "../context";
import type { FileRoute } from "../route";
import { Icon, IconButton } from "../widgets/Icon";
import { onKeys } from "../widgets/keys";
import { Link } from "../widgets/Link";

export function routeTo({ repoUrl, filePath, branch, commit, startRow, endRow }: Hit): FileRoute {
  return { view: "file", repoUrl, filePath, branch, commit: commit.slice(0, 12), rows: { startRow, endRow } };
}

export function HitCard({ hit, viewed, onView }: { hit: Hit; viewed: boolean; onView: () => void }) {
  const panel = usePanel();
  const { t } = panel;
  const { copy, insert, openUrl } = codeActions(panel, hit);
  const place = `${hit.filePath}:${hit.startRow}`;
  const viewOnNumber = (event: MouseEvent) => {
    if ((event.target as HTMLElement).dataset.row) onView();
  };
  return (
    <li
      class={viewed ? "hit viewed" : "hit"}
      onKeyDown={(event) => onKeys(event, { c: copy, i: insert, o: openUrl })}
      onClick={viewOnNumber}
    >
      <header>
        <h2>
          <Link class="hit-link" to={routeTo(hit)} onFollow={onView} title={place}>
            <bdi>{hit.symbol || hit.fileName}</bdi>
          </Link>
        </h2>
        <p class="facts">
          <span class="repository" title={hit.repoUrl}>
            {hit.repoName}
          </span>
          <span class="path" title={place}>
            <bdi>{place}</bdi>
          </span>
          <span class="wide-only">
            <Icon name="branch" /> {hit.branch}
          </span>
        </p>
        <div class="actions">
          <span class="score wide-only" title={t.relevance}>
            {Math.round(hit.score * 100)}%
          </span>
          <IconButton icon="copy" label={t.copy} shortcut="C" onClick={copy} />
          <IconButton icon="insert" label={t.insert} shortcut="I" onClick={insert} />
          <IconButton icon="file" label={t.viewFile} shortcut="Enter" onClick={onView} />
          <IconButton icon="external" label={openUrl ? t.openUrl : t.noUrl} onClick={openUrl} />
        </div>
      </header>
      <Snippet hit={hit} />
    </li>
  );
}
