import { useEffect, useMemo, useState } from "preact/hooks";
import type { Hit, HitPage } from "../../shared/protocol";
import { usePanel } from "../context";
import type { NameOf } from "../repositoryNames";
import { HitCard } from "./HitCard";
import { Matches } from "./Matches";
import { Uses } from "./Uses";

// No hit is lower than this, so a window's height says how many can be in view.
const MIN_HIT_HEIGHT = { card: 105, file: 60 };
const MIN_HEADER_HEIGHT = 100;
const LINE_HEIGHT = 20;

export interface HitListProps {
  page: HitPage;
  viewed: Hit | undefined;
  nameOf: NameOf;
  onView: (hit: Hit) => void;
}

/** A page's hits: as cards, or a line each under their file. */
export function HitList({ layout, ...props }: HitListProps & { layout: "cards" | "uses" | "matches" }) {
  if (!props.page.content.length) return null;
  if (layout === "cards") return <Cards {...props} />;
  return layout === "uses" ? <Uses {...props} /> : <MatchedLines {...props} />;
}

function MatchedLines(props: HitListProps) {
  return <Matches {...props} hits={useFirstScreenFirst(props.page.content, heightOfLines)} />;
}

function heightOfCard({ startRow, endRow }: Hit): number {
  return MIN_HIT_HEIGHT.card + LINE_HEIGHT * Math.min(endRow - startRow, 9);
}

function heightOfLines({ filePath }: Hit, above: Hit | undefined): number {
  return filePath === above?.filePath ? LINE_HEIGHT : MIN_HIT_HEIGHT.file;
}

function Cards({ page, viewed, nameOf, onView }: HitListProps) {
  const { t } = usePanel();
  return (
    <ol class="hits" aria-label={t.results}>
      {useFirstScreenFirst(page.content, heightOfCard).map((hit) => (
        <HitCard
          key={hit.id}
          hit={hit}
          repositoryName={nameOf(hit.repoUrl)}
          weak={Boolean(page.weak)}
          scored={!page.content.some((one) => one.foundAs || one.certain !== undefined)}
          viewed={hit.id === viewed?.id}
          onView={() => onView(hit)}
        />
      ))}
    </ol>
  );
}

/** Returns the hits that fill the window, and all of them once those are painted. */
function useFirstScreenFirst(hits: Hit[], heightOf: (hit: Hit, above: Hit | undefined) => number): Hit[] {
  const [painted, setPainted] = useState<Hit[]>();
  useEffect(() => {
    // An effect follows the first screen at once. A frame later, the rest does not compete with its drawing.
    const frame = requestAnimationFrame(() => setPainted(hits));
    return () => cancelAnimationFrame(frame);
  }, [hits]);
  const firstScreen = useMemo(() => {
    // A reader further down would lose their place if the list were cut short.
    let room = innerHeight - MIN_HEADER_HEIGHT + (document.querySelector(".results")?.scrollTop ?? 0);
    return hits.filter((hit, index) => {
      const fits = room > 0;
      room -= heightOf(hit, hits[index - 1]);
      return fits;
    });
  }, [hits]);
  return painted === hits ? hits : firstScreen;
}
