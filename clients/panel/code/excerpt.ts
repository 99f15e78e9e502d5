const HEAD_LINES = 3;
const WINDOW_LINES = 7;
// Hiding fewer lines than this saves nothing, since the gap takes a line itself.
const MIN_GAP = 3;

/** Lines from `start` up to `end`, counted from 0. */
export type Range = [start: number, end: number];

/** Chooses what a folded snippet shows: its opening, and the stretch with the most different matched words. */
export function excerpt(wordsByLine: string[][]): Range[] {
  const count = wordsByLine.length;
  let best = { start: HEAD_LINES, words: 0 };
  for (let line = HEAD_LINES; line < count; line++) {
    if (line > HEAD_LINES && !wordsByLine[line]?.length) continue;
    // One line of context above the match.
    const start = Math.max(HEAD_LINES, Math.min(line - 1, count - WINDOW_LINES));
    const words = new Set(wordsByLine.slice(start, start + WINDOW_LINES).flat()).size;
    if (words > best.words) best = { start, words };
  }
  const end = count - best.start - WINDOW_LINES < MIN_GAP ? count : best.start + WINDOW_LINES;
  if (best.start - HEAD_LINES < MIN_GAP) return [[0, end]];
  return [
    [0, HEAD_LINES],
    [best.start, end],
  ];
}
