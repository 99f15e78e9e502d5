"""The templates that some anchors lead to."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from tantivy import Query

from codesearch_agent.index.templates import ANCHOR_WIDTH
from codesearch_agent.index.units import Unit
from codesearch_agent.index.view import View
from codesearch_agent.navigation.codebase import Codebase
from codesearch_agent.navigation.findings import Finding


@dataclass(frozen=True)
class Anchored:
    view: View
    unit: Unit
    spans: list[tuple[int, int]]

    @cached_property
    def text(self) -> str:
        """The whole file's."""
        return self.view.file(self.unit.key).data.decode()

    def finding(self, start: int, end: int, found_as: str) -> Finding:
        first = self.text.count("\n", 0, start) + 1
        return Finding(self.unit, first, first + self.text.count("\n", start, end), found_as=found_as)


def anchored(codebase: Codebase, query: Query, anchors: Collection[int], limit: int) -> Iterator[Anchored]:
    wanted = np.sort(np.fromiter(anchors, np.uint32))
    for unit in codebase.units(query, limit):
        rows = np.frombuffer(unit.anchors, np.uint32).reshape(-1, ANCHOR_WIDTH)
        # As np.isin, which costs more than reading the file does.
        is_wanted = wanted.take(wanted.searchsorted(rows[:, 0]), mode="clip") == rows[:, 0]
        spans = dict.fromkeys(map(tuple, rows[is_wanted, 1:].tolist()))
        yield Anchored(codebase.scope.view, unit, list(spans))
