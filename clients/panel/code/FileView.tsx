import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { folderName, linesOf } from "../../shared/lines";
import type { Hit } from "../../shared/protocol";
import { usePanel } from "../context";
import { useAnswer } from "../requests";
import { formatRoute, formatRows, rowsBetween, type FileRoute } from "../route";
import { Icon, IconButton } from "../widgets/Icon";
import { onKeys } from "../widgets/keys";
import { FailureNotice } from "../widgets/Notice";
import { codeActions } from "./actions";
import { FileText } from "./FileText";

interface Props {
  route: FileRoute;
  /** The hit that led here, whose matches stay marked. */
  hit: Hit | undefined;
  onClose: () => void;
  /** Shows the next or previous hit's file. */
  onStep: (step: number) => void;
}

export function FileView({ route, hit, onClose, onStep }: Props) {
  const panel = usePanel();
  const { bridge, t, navigate, report } = panel;
  const { repoUrl, filePath, branch = "", commit = "", rows } = route;
  const answer = useAnswer(bridge, "request_code_file", { repoUrl, filePath, branch, commit });
  const file = answer.loading ? undefined : answer.value;
  const lines = useMemo(() => (file?.content ? linesOf(file.content) : []), [file]);

  const section = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    (section.current?.querySelector<HTMLElement>(".file-text") ?? section.current)?.focus();
  }, [file, hit]);

  const code = rows ? lines.slice(rows.startRow - 1, rows.endRow).join("\n") : (file?.content ?? "");
  const isHit = rows && hit && formatRows(rows) === formatRows(hit);
  const actions = file && codeActions(panel, { code, filePath, url: isHit ? hit.url : file.url });
  const copy = (text: string) => report(bridge.request("request_copy_code", { code: text }), t.copied);
  const copyLink = () =>
    copy(new URL(formatRoute({ ...route, commit: file?.commit.slice(0, 12) ?? "" }), location.href).href);
  const pickRow = (row: number, extend: boolean) =>
    navigate({ ...route, rows: rowsBetween(extend && rows ? rows.startRow : row, row) }, true);
  const nameStart = filePath.lastIndexOf("/") + 1;

  return (
    <section
      ref={section}
      class="file"
      aria-label={filePath}
      tabIndex={-1}
      onKeyDown={(event) =>
        onKeys(event, {
          Escape: onClose,
          j: () => onStep(1),
          k: () => onStep(-1),
          c: actions?.copy,
          i: actions?.insert,
          o: actions?.openUrl,
        })
      }
    >
      <header>
        <IconButton icon="back" label={t.backToResults} shortcut="Esc" onClick={onClose} />
        <div class="heading">
          <h2>
            <span class="muted">{filePath.slice(0, nameStart)}</span>
            {filePath.slice(nameStart)}
          </h2>
          <p class="facts">
            <span title={repoUrl}>{hit?.repoName ?? folderName(repoUrl)}</span>
            {file && (
              <>
                <span title={file.commit}>
                  <Icon name="branch" /> {file.branch} @ {file.commit.slice(0, 7)}
                </span>
                <span>{t.lines(lines.length)}</span>
                {rows && <span>{t.selected(formatRows(rows))}</span>}
              </>
            )}
          </p>
        </div>
        {actions && (
          <div class="actions">
            <IconButton icon="copy" label={t.copy} shortcut="C" onClick={actions.copy} />
            <IconButton icon="insert" label={t.insert} shortcut="I" onClick={actions.insert} />
            {bridge.has("links") && <IconButton icon="link" label={t.copyLink} onClick={copyLink} />}
            <IconButton icon="external" label={actions.openUrl ? t.openUrl : t.noUrl} onClick={actions.openUrl} />
          </div>
        )}
      </header>
      {answer.loading && <p class="notice late">{t.loading}</p>}
      {!answer.loading && answer.failure && <FailureNotice failure={answer.failure} retry={answer.reload} />}
      {file && !file.commit.startsWith(commit) && <p class="banner">{t.newerCommit}</p>}
      {file && !lines.length && <p class="notice">{t.emptyFile}</p>}
      {file && lines.length > 0 && (
        <FileText
          label={file.fileName}
          lines={lines}
          language={file.language}
          matches={hit?.commit === file.commit ? hit.matches : undefined}
          selected={rows}
          onPickRow={pickRow}
        />
      )}
    </section>
  );
}
