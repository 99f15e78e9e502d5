"""Which vectors pass a scope's filters on files. Listing them is costly, so the list follows the pushes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tantivy import Query

from codesearch_agent.index import schema
from codesearch_agent.serving.selection import Selection
from codesearch_agent.vectors.view import Rows

# The count only chooses how to search, so it may be out by this share of the scope's vectors.
_DRIFT = 0.02


class _Listed(NamedTuple):
    serial: int
    rows: Rows
    repositories: NDArray[np.uint64]


class NarrowedVectors:
    """Threads may share it: at worst, each does the work."""

    def __init__(self) -> None:
        self._listed: _Listed | None = None
        self._counted = -1, 0

    @property
    def size(self) -> int:
        return len(self._listed.rows) if self._listed else 0

    def count(self, selection: Selection, query: Query) -> int:
        (total, count), now = self._counted, selection.totals["vectors"]
        if total < 0 or abs(now - total) > _DRIFT * now:
            self._counted = now, (count := schema.count(selection.state.view.searcher, query))
        return count

    def rows(self, selection: Selection, query: Query) -> Rows:
        state, listed = selection.state, self._listed
        changed = state.changed_since(listed.serial) if listed else None
        if not listed or changed is None:
            listed = _listed(selection, query)
        elif served := [state.repositories[key] for key in changed if key in selection.chosen_ids]:
            incarnations = schema.any_term("incarnation", [one.record.incarnation for one in served])
            fresh = _listed(selection, schema.all_of([query, incarnations]))
            is_kept = ~np.isin(listed.repositories, np.array([one.number for one in served], np.uint64))
            rows, repositories = (np.append(old[is_kept], new) for old, new in zip(listed[1:], fresh[1:], strict=True))
            listed = _Listed(state.serial, rows, repositories)
        if not self._listed or state.serial > self._listed.serial:
            self._listed = listed._replace(serial=state.serial)
        return listed.rows


def _listed(selection: Selection, query: Query) -> _Listed:
    state, searcher = selection.state, selection.state.view.searcher
    # Ordering by a field turns scoring off, and gives the field's values.
    count = max(schema.count(searcher, query), 1)
    hits = searcher.search(query, count, count=False, order_by_field="repository_number").hits
    repositories, found = np.array([number for number, _ in hits], np.uint64), [address for _, address in hits]
    ids = np.array(searcher.fast_field_values("vector", found) if found else [], np.uint64)
    rows = state.vectors.rows_of(ids)
    order = np.argsort(rows)[np.count_nonzero(rows < 0) :]
    return _Listed(state.serial, rows[order], repositories[order])
