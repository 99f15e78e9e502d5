"""A file's lines, and how a long run of them is cut into windows. Rows here count from 0."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from codesearch_indexer.chunking.chunk import MAX_ALIASES, MAX_NAME_LENGTH

# How bad it is to start a window at a row. One point weighs as much as missing the wanted size by one row.
CutCost = Callable[[int], float]

_CLOSERS = ("}", ")", "]", "</", "end", "else", "elif", "fi", "done")


class Span(NamedTuple):
    first: int
    last: int  # included


class WindowSize(NamedTuple):
    rows: int
    max_rows: int
    max_characters: int  # only a single line may be longer


DEFINITION_PART = WindowSize(rows=50, max_rows=80, max_characters=12_000)


class Lines:
    def __init__(self, text: str) -> None:
        self.rows = text.split("\n")
        self.whole = Span(0, len(self.rows) - 1)
        self._offsets = [0, *accumulate(len(line) + 1 for line in self.rows)]

    def row_at(self, offset: int) -> int:
        return bisect_right(self._offsets, offset) - 1

    def text(self, first: int, last: int) -> str:
        return "\n".join(self.rows[first : last + 1])

    def is_blank(self, row: int) -> bool:
        return not self.rows[row].strip()

    def trim(self, first: int, last: int) -> Span | None:
        """Drop blank lines at both ends; None when nothing is left."""
        while first <= last and self.is_blank(first):
            first += 1
        while first <= last and self.is_blank(last):
            last -= 1
        return Span(first, last) if first <= last else None

    def windows(self, span: Span, size: WindowSize, cost: CutCost | None = None) -> Iterator[Span]:
        """Cover the non-blank lines of a span, cutting where it costs least: by default, between paragraphs."""
        rest = self.trim(*span)
        while rest:
            first, last = rest
            fitting = bisect_right(self._offsets, self._offsets[first] + size.max_characters) - 1 - first
            most = max(1, min(size.max_rows, fitting))
            if last - first < most:
                yield rest
                return
            wanted = min(size.rows, most, (last - first + 2) // 2)
            cut = self._cheapest_cut(first, wanted, most, last, cost or self.layout_cost)
            yield self.trim(first, cut - 1) or Span(first, first)
            rest = self.trim(cut, last)

    def _cheapest_cut(self, first: int, wanted: int, most: int, last: int, cost: CutCost) -> int:
        margin = wanted // 2
        rows = range(first + wanted - margin, min(first + min(most, wanted + margin), last) + 1)
        return min(rows, key=lambda row: cost(row) + abs(row - first - wanted))

    def layout_cost(self, row: int) -> float:
        """Prefer an unindented line after a blank one."""
        line = self.rows[row]
        content = line.lstrip()
        if not content or content.startswith(_CLOSERS):
            return 200
        return 4 * min(len(line) - len(content), 20) + (0 if self.is_blank(row - 1) else 30)


class Names:
    """Names by the row that defines them."""

    def __init__(self, names: Iterable[tuple[int, str]]) -> None:
        self._names = sorted(names, key=lambda entry: entry[0])
        self._rows = [row for row, _ in self._names]

    def within(self, first: int, last: int, besides: str = "") -> tuple[str, ...]:
        found = self._names[bisect_left(self._rows, first) : bisect_right(self._rows, last)]
        if not found:
            return ()
        distinct = dict.fromkeys(name for _, name in found if name != besides and 0 < len(name) <= MAX_NAME_LENGTH)
        return tuple(distinct)[:MAX_ALIASES]
