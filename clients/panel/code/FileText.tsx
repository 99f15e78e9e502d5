import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Match, Rows } from "../../shared/protocol";
import { highlight, type Span } from "./highlight";
import { Line, matchesByRow } from "./Line";

const BLOCK_LINES = 100;
const CONTEXT_LINES = 4;

interface Props {
  label: string;
  lines: string[];
  language: string;
  matches: Match[] | undefined;
  selected: Rows | undefined;
  onPickRow: (row: number, extend: boolean) => void;
}

/** A whole file. Blocks far from view stay plain text, which is cheap and which the browser's Find still sees. */
export function FileText({ label, lines, language, matches, selected, onPickRow }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const picked = useRef(false);
  const [spans, setSpans] = useState<Span[][]>([]);
  const [seen, setSeen] = useState<ReadonlySet<number>>(new Set());
  const byRow = useMemo(() => matchesByRow(matches ?? []), [matches]);
  const blockOf = (row: number) => Math.floor((row - 1) / BLOCK_LINES);
  const firstRow = Math.min(selected?.startRow ?? 1, lines.length);

  useEffect(() => setSpans(highlight(lines, language)), [lines, language]);

  useEffect(() => {
    const blocks = [...(scroller.current?.children ?? [])];
    const observer = new IntersectionObserver(
      (entries) => {
        const near = entries.filter((entry) => entry.isIntersecting).map((entry) => blocks.indexOf(entry.target));
        if (near.length) setSeen((before) => new Set([...before, ...near]));
      },
      { root: scroller.current, rootMargin: "1000px" },
    );
    for (const block of blocks) observer.observe(block);
    return () => observer.disconnect();
  }, [lines]);

  useLayoutEffect(() => {
    const line = scroller.current?.querySelector<HTMLElement>(`[data-row="${firstRow}"]`);
    // A line that the user just clicked is in view already.
    if (line && !picked.current) {
      const top = line.getBoundingClientRect().top - (scroller.current?.getBoundingClientRect().top ?? 0);
      scroller.current?.scrollBy({ top: top - CONTEXT_LINES * line.offsetHeight });
    }
    picked.current = false;
  }, [selected]);

  const pick = (event: MouseEvent) => {
    const row = (event.target as HTMLElement).dataset.row;
    if (!row) return;
    picked.current = true;
    onPickRow(Number(row), event.shiftKey);
  };

  return (
    <div
      ref={scroller}
      class="code file-text"
      role="group"
      aria-label={label}
      tabIndex={0}
      style={{ "--digits": String(lines.length).length }}
      onClick={pick}
    >
      {Array.from({ length: blockOf(lines.length) + 1 }, (_, number) => (
        <Block
          start={number * BLOCK_LINES}
          near={seen.has(number) || number === blockOf(firstRow)}
          {...{ lines, spans, byRow, selected }}
        />
      ))}
    </div>
  );
}

interface BlockProps extends Pick<Props, "lines" | "selected"> {
  start: number;
  near: boolean;
  spans: Span[][];
  byRow: Map<number, Match[]>;
}

function Block({ start, near, lines, spans, byRow, selected }: BlockProps) {
  return useMemo(() => {
    const own = lines.slice(start, start + BLOCK_LINES);
    if (!near) {
      return (
        <div class="unseen" style={{ "--lines": own.length }}>
          {own.join("\n")}
        </div>
      );
    }
    return (
      <div>
        {own.map((text, offset) => {
          const row = start + offset + 1;
          const inside = selected !== undefined && selected.startRow <= row && row <= selected.endRow;
          return <Line row={row} text={text} spans={spans[row - 1]} matches={byRow.get(row)} selected={inside} />;
        })}
      </div>
    );
  }, [near, lines, spans, byRow, selected]);
}
