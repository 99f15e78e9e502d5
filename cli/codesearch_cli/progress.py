"""Indexing progress: bars on a terminal, and a line now and then anywhere else."""

import time
from collections.abc import Mapping, Sequence
from typing import Any, Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn

Repository = Mapping[str, Any]  # a ReposInfoDto as JSON

_MAX_BARS = 8
_LINE_SECONDS = 10


def printable(text: str) -> str:
    """Names and errors come from other people, and must not steer the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def status_of(repository: Repository) -> tuple[str, int, int]:
    """A description, with how much of the present step is done, out of how much."""
    state, error = repository["state"], printable(repository["error"])
    if state == "failed":
        return f"failed: {error}", 0, 0
    if state == "ready":
        return f"ready ({repository['fileCount']} files, {repository['chunkCount']} snippets)", 1, 1
    if state == "searchable":
        done, total = repository["vectorsDone"], repository["vectorsTotal"]
        return (f"searchable, degraded. {error}" if error else f"searchable; vectors {done}/{total}"), done, total
    done, total = repository["filesDone"], repository["filesTotal"]
    return (f"{state}; files {done}/{total}" if total else state), done, total


class ProgressDisplay:
    def __init__(self) -> None:
        self._console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
        columns = (TextColumn("{task.description}", markup=False), BarColumn())
        self._progress = Progress(
            *columns, console=self._console, auto_refresh=False, transient=True, disable=not self._console.is_terminal
        )
        self._bars: dict[str, TaskID] = {}
        self._said: dict[str, tuple[object, float]] = {}

    def __enter__(self) -> Self:
        self._progress.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._progress.stop()

    def say(self, line: str) -> None:
        self._console.print(line)

    def update(self, repositories: Sequence[Repository]) -> None:
        working = []
        for repository in repositories:
            is_working = repository["state"] in ("queued", "indexing", "searchable") and not repository["error"]
            if is_working and self._console.is_terminal:
                working.append(repository)
                continue
            news = (repository["state"], repository["commit"], repository["error"])
            said, when = self._said.get(repository["id"], (None, 0.0))
            if news != said or (is_working and time.monotonic() - when > _LINE_SECONDS):
                self._said[repository["id"]] = news, time.monotonic()
                self.say(f"{printable(repository['repoName'])}: {status_of(repository)[0]}")
        if working or self._bars:
            self._draw(sorted(working, key=lambda repository: repository["state"] == "queued")[:_MAX_BARS])

    def _draw(self, repositories: Sequence[Repository]) -> None:
        for key in self._bars.keys() - {repository["id"] for repository in repositories}:
            self._progress.remove_task(self._bars.pop(key))
        for repository in repositories:
            text, done, total = status_of(repository)
            if repository["id"] not in self._bars:
                self._bars[repository["id"]] = self._progress.add_task("")
            description = f"{printable(repository['repoName'])}: {text}"
            self._progress.update(
                self._bars[repository["id"]], description=description, completed=done, total=total or 1
            )
        self._progress.refresh()
