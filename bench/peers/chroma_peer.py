"""Plain Chroma: its default model, all-MiniLM-L6-v2, over fixed windows of each source file."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

import chromadb
from chromadb.api import ClientAPI
from chromadb.config import Settings

from bench.peers.harness import Hit, Search, main
from bench.peers.scoring import TOP
from codesearch.encoder import EncoderSettings, load_encoder
from codesearch.languages import language_of

_WINDOW_LINES = 40
_BATCH = 1000
_COLLECTION = "windows"
_SOURCE_LANGUAGES = {
    *("c", "c#", "c++", "go", "java", "javascript", "kotlin"),
    *("php", "python", "ruby", "rust", "typescript"),
}


class Chroma:
    name = "chroma"
    version = chromadb.__version__
    max_tokens = 256  # where Chroma's own embedding function cuts

    def __init__(self) -> None:
        self._encoder = load_encoder(EncoderSettings(model="Xenova/all-MiniLM-L6-v2"), threads=1)
        self.model = self._encoder.id

    def build(self, repository: Path, index: Path) -> int:
        collection = _client(index).create_collection(
            _COLLECTION, embedding_function=None, configuration={"hnsw": {"space": "cosine"}}
        )
        windows = list(_windows(repository))
        for start in range(0, len(windows), _BATCH):
            places, texts = zip(*windows[start : start + _BATCH], strict=True)
            collection.add(
                ids=[f"{place.path}:{place.start}:{place.end}" for place in places],
                documents=list(texts),
                embeddings=self._encoder.encode(texts, self.max_tokens),
            )
        return len(windows)

    def open(self, index: Path) -> Search:
        collection = _client(index).get_collection(_COLLECTION, embedding_function=None)

        def search(query: str) -> list[Hit]:
            found = collection.query(self._encoder.encode([query], self.max_tokens), n_results=TOP)
            places = (window.rsplit(":", 2) for window in found["ids"][0])
            return [Hit(path, int(start), int(end)) for path, start, end in places]

        return search


def _client(index: Path) -> ClientAPI:
    return chromadb.PersistentClient(index, Settings(anonymized_telemetry=False))


def _windows(repository: Path) -> Iterator[tuple[Hit, str]]:
    for path in subprocess.check_output(["git", "-C", repository, "ls-files", "-z"], text=True).split("\0"):
        if language_of(path) not in _SOURCE_LANGUAGES or not (repository / path).is_file():
            continue
        lines = (repository / path).read_bytes().splitlines()
        for start in range(0, len(lines), _WINDOW_LINES):
            window = lines[start : start + _WINDOW_LINES]
            if text := b"\n".join(window).decode(errors="replace").strip():
                yield Hit(path, start + 1, start + len(window)), text


if __name__ == "__main__":
    main(Chroma())
