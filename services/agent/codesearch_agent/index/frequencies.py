"""In how many of one repository's chunks each term occurs.

tantivy's own counts include deleted documents and unreadable repositories, so replicas and callers would disagree.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from codesearch.storage.v1.storage_pb2 import ROLE_SOURCE
from codesearch_agent.index.records import Field, Records

Hashes = NDArray[np.uint32]
# Counts are in quarters: a chunk of source counts four, and any other chunk one.
_SOURCE_WEIGHT = 4
_EVERY_CHUNK = np.zeros(1, np.uint32)


@dataclass(frozen=True, slots=True)
class Frequencies:
    hashes: Hashes
    quarters: NDArray[np.int32]

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        hashes, quarters = np.frombuffer(data, np.uint32).reshape(2, -1)
        return cls(hashes, quarters.view(np.int32))

    @classmethod
    def of(cls, records: Records, sign: int = 1) -> Self:
        weights = sign * np.where(records.headers["role"] == ROLE_SOURCE, _SOURCE_WEIGHT, 1)
        occurrences = (records.slots // len(Field)).astype(np.uint64) << np.uint64(32) | records.hashes
        pairs = np.unique_counts(occurrences).values  # sorts, where np.unique would hash at ten times the cost
        each = cls(pairs.astype(np.uint32), weights[pairs >> np.uint64(32)])
        return cls.sum([each, cls(_EVERY_CHUNK, weights.sum(keepdims=True))])

    @classmethod
    def sum(cls, tables: Sequence["Frequencies"]) -> Self:
        hashes, rows = np.unique(np.concatenate([table.hashes for table in tables]), return_inverse=True)
        quarters = np.bincount(rows, np.concatenate([table.quarters for table in tables])).astype(np.int32)
        return cls(hashes[quarters != 0], quarters[quarters != 0])

    def to_bytes(self) -> bytes:
        return self.hashes.tobytes() + self.quarters.tobytes()

    @property
    def chunks(self) -> float:
        """The total is stored under the hash 0, which sorts first."""
        return self.quarters.item(0) / _SOURCE_WEIGHT if len(self.quarters) else 0.0

    def count(self, hashes: Hashes) -> NDArray[np.float64]:
        if not len(self.hashes):
            return np.zeros(len(hashes))
        rows = np.minimum(self.hashes.searchsorted(hashes), len(self.hashes) - 1)
        counts: NDArray[np.float64] = (self.hashes[rows] == hashes) * self.quarters[rows] / _SOURCE_WEIGHT
        return counts
