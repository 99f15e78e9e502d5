"""semble with its defaults, except that our encoder replaces its model."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

import numpy as np
import semble.index.index as semble_index  # type: ignore[import-not-found]
from numpy.typing import NDArray

from bench.peers.harness import Hit, Search, main
from bench.peers.scoring import TOP
from codesearch.encoder import EncoderSettings, load_encoder
from codesearch.encoder.cache import LONGEST_TEXT_TOKENS


class Semble:
    name = "semble"
    version = version("semble")
    # semble embeds chunks whole, and aims them at 750 characters. Nothing is padded, so spare room costs no time.
    max_tokens = LONGEST_TEXT_TOKENS

    def __init__(self) -> None:
        self._encoder = load_encoder(EncoderSettings(), threads=1)
        self.model = self._encoder.id
        self.dim = self._encoder.dimensions
        semble_index.load_model = lambda _path=None: (self, self.model)

    def encode(self, texts: Sequence[str], **_options: object) -> NDArray[np.float32]:
        """With `dim`, all that semble asks of a model."""
        return self._encoder.encode(texts, self.max_tokens)

    def build(self, repository: Path, index: Path) -> int:
        built = semble_index.SembleIndex.from_path(repository)
        built.save(index)
        return len(built.chunks)

    def open(self, index: Path) -> Search:
        loaded = semble_index.SembleIndex.load_from_disk(index)

        def search(query: str) -> list[Hit]:
            chunks = [result.chunk for result in loaded.search(query, top_k=TOP)]
            return [Hit(chunk.file_path, chunk.start_line, chunk.end_line) for chunk in chunks]

        return search


if __name__ == "__main__":
    main(Semble())
