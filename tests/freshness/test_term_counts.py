import numpy as np

from codesearch_agent.index.frequencies import Frequencies
from codesearch_agent.index.writer import _changed


def test_counts_changed_push_by_push_equal_those_summed_at_once():
    chance = np.random.default_rng(1)
    table, changes = Frequencies.from_bytes(b""), []
    for _ in range(200):
        size = chance.integers(0, 12)
        change = Frequencies(chance.integers(0, 40, size, np.uint32), chance.integers(-2, 3, size, np.int32))
        changes.append(change)
        table = _changed(table, Frequencies.sum([change]))
        assert table.to_bytes() == Frequencies.sum(changes).to_bytes()
