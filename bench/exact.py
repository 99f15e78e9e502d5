"""Exact search against ripgrep, over the same files, both warm."""

import random
import re
import statistics
import subprocess
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from bench.product import Client, Json, seconds_of

_PATTERNS = 20
_MAX_SELECTIVE_LINES = 200
_TWO_WORD_NAME = re.compile(r"\b([a-z]{4,}_?)([A-Z_][a-z]{4,})\(")


def against_ripgrep(client: Client, corpus: Path) -> Json:
    """The patterns are drawn from the corpus: calls as literals, and the same with a gap as regular expressions."""
    ours, theirs, differing = [], [], {}
    for query, command, lines in islice(_selective_patterns(corpus), _PATTERNS):
        if (total := client.search(query)["total"]) != lines:
            differing[query] = total, lines
        ours.append(statistics.median(seconds_of(partial(client.search, query)) for _ in range(3)))
        theirs.append(seconds_of(partial(_count_lines, command)))
    return {
        "oursMs": 1000 * statistics.median(ours),
        "ripgrepMs": 1000 * statistics.median(theirs),
        "patterns": len(ours),
        "sameTotals": len(ours) - len(differing),
        "differing": differing,
    }


def _selective_patterns(corpus: Path) -> Iterator[tuple[str, list[str], int]]:
    rng = random.Random(1)
    files = sorted(path for path in corpus.rglob("*") if path.suffix in (".go", ".java", ".py", ".rb", ".c"))
    is_regex = False
    for file in rng.sample(files, len(files)):
        if (
            file.name != "filler.py"
            and file.is_file()
            and (names := _TWO_WORD_NAME.findall(file.read_text(errors="ignore")))
        ):
            first, second = rng.choice(names)
            pattern = rf"{first}\w*{second}\s*\(" if is_regex else f"{first}{second}("
            command = ["rg", "--no-config", "--no-ignore", "--hidden", "--glob=!.git", *([] if is_regex else ["-F"])]
            command += ["--regexp", pattern, str(corpus)]
            if (lines := _count_lines(command)) <= _MAX_SELECTIVE_LINES:
                yield (f"/{pattern}/" if is_regex else f'"{pattern}"'), command, lines
                is_regex = not is_regex


def _count_lines(command: list[str]) -> int:
    return subprocess.run(command, capture_output=True, check=True).stdout.count(b"\n")
