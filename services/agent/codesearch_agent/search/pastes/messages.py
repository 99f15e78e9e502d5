"""From a log line or an error, with its values filled in, to the statement or message key that wrote it."""

import re
from collections import Counter
from pathlib import PurePosixPath
from typing import NamedTuple

from codesearch_agent.index import schema
from codesearch_agent.index.templates import (
    ANCHOR_TOKENS,
    HOLE,
    MIN_SIZE,
    TOKEN,
    anchor_of,
    is_message_file,
    size_of,
    templates_in,
)
from codesearch_agent.index.unit_terms import Mark
from codesearch_agent.navigation.findings import Finding
from codesearch_agent.query.syntax import FOLD_WIDTH
from codesearch_agent.search.pastes.anchored import Anchored, anchored
from codesearch_agent.search.pastes.paste import Paste
from codesearch_agent.search.turns import Steps

_MAX_CHARACTERS = 1500
_MAX_FILES = 40  # for long anchors, and as many for short ones
_MAX_FOUND = 5
_SHARE_OF_PLAIN_WORDS = 0.7
_FRAME_LINE = re.compile(r'(?m)^\s+(?:at |File "|/|\.\.\. ).*')
_SPACE = re.compile(r"\s+")
_VALUE_SIGNS = re.compile(r"""[\d:=\[\]{}'"_@]""")
_CODE_SIGNS = re.compile(r"""\w\(f?["'`]|[;{]\s*\n|\) ?\{|^\s*(?:def|func|return|if) """, re.MULTILINE)
_LOGS = re.compile(r"(?i)log|print|console")
_REPORTS = re.compile(r"(?i)log|print|console|err|exception|throw|raise|fail|panic|fatal|warn|msg|message|assert")
_LEVELS = ("debug", "info", "warn", "error", "fatal")
_STATEMENT_START = re.compile(r"[^\n]*[(,+=]\s*\n\s*[^\s\"']*$")


class _Match(NamedTuple):
    size: int  # of the constant text that was found
    missing: int
    start: int
    end: int


def find_messages(paste: Paste) -> Steps[list[Finding]]:
    line = _SPACE.sub(" ", _FRAME_LINE.sub("", paste.text))[:_MAX_CHARACTERS]
    if " " not in line.strip() and line.isascii() and ":" not in line:
        return []
    if not paste.is_logged and _CODE_SIGNS.search(paste.text):
        return []
    tokens, least_length, found = TOKEN.findall(line), _least_length(paste, line), {}
    for lengths in (range(ANCHOR_TOKENS - 1, ANCHOR_TOKENS + 1), range(1, ANCHOR_TOKENS - 1)):
        anchors = {anchor_of(tokens[at : at + count]) for count in lengths for at in range(len(tokens) - count + 1)}
        query = schema.any_term("names", [Mark.ANCHOR.of(one) for one in anchors])
        for file in anchored(paste.codebase, query, anchors, _MAX_FILES) if anchors else ():
            for start, end in [(start, end) for start, end in file.spans if end - start >= least_length]:
                for template in templates_in(file.unit.path, file.unit.language, file.text, start, end):
                    if score := _score(paste, line, file, start, template.text):
                        found[file.finding(_statement_start(file.text, start), end, "message")] = score, template.text
                yield None
            yield None
    # A wording that many statements share says less than the constant that filled it.
    sharing = Counter(text for _, text in found.values())
    scored = {one: score / sharing[text] ** 0.15 for one, (score, text) in found.items()}
    best = sorted(scored, key=lambda one: (-scored[one], paste.codebase.order(one.unit), one.start_row))
    return [one for one in best[:_MAX_FOUND] if scored[one] > scored[best[0]] / 2]


def _least_length(paste: Paste, line: str) -> float:
    """Of a template that explains the line. Any question shares two words with many, whose files are slow to read."""
    if paste.is_logged or _VALUE_SIGNS.search(line):
        return 0
    return _SHARE_OF_PLAIN_WORDS * size_of(line) / (1 if line.isascii() else 2)


def _match(line: str, template: str) -> _Match:
    """Its pieces, in their order. A paste may be cut short."""
    pieces = [piece.strip() for piece in _SPACE.sub(" ", template.translate(FOLD_WIDTH)).split(HOLE)]
    longest = max(range(len(pieces)), key=lambda at: size_of(pieces[at]))
    first = line.find(pieces[longest])
    if first < 0:
        cut = line.rfind(pieces[longest][:20])
        rest = line[cut:].rstrip(". …")
        is_cut = cut >= 0 and pieces[longest].startswith(rest)
        return _Match(size_of(rest), 0, cut, len(line)) if is_cut else _Match(0, 0, 0, 0)
    found, missing, start, end = size_of(pieces[longest]), 0, first, first + len(pieces[longest])
    for piece in filter(None, reversed(pieces[:longest])):
        at = line.rfind(piece, 0, start)
        found, missing, start = (
            (found + _weight(piece), missing, at) if at >= 0 else (found, missing + _weight(piece), start)
        )
    for piece in filter(None, pieces[longest + 1 :]):
        at = line.find(piece, end)
        found, missing, end = (
            (found + _weight(piece), missing, at + len(piece)) if at >= 0 else (found, missing + _weight(piece), end)
        )
    return _Match(found, missing, start, end)


def _weight(piece: str) -> int:
    return size_of(piece) or 1


def _score(paste: Paste, line: str, file: Anchored, start: int, template: str) -> float:
    """0 if it did not write the line."""
    match = _match(line, template)
    if match.size < MIN_SIZE or 2 * match.missing > match.size:
        return 0
    statement = file.text[file.text.rfind("\n", 0, _statement_start(file.text, start)) + 1 : start][-200:].lower()
    reports = is_message_file(file.unit.path) or bool(_REPORTS.search(statement))
    if not paste.is_logged and not _explains(line, match, template, reports):
        return 0
    stem = PurePosixPath(file.unit.path).stem.lower()
    levels = [level for level in _LEVELS if level in line[: match.start].lower()]
    signs = (
        (0.4, reports),
        (0.3, bool(levels and _LOGS.search(statement))),
        (0.2, any(level in statement for level in levels)),
        (0.6, stem in paste.words),
        (0.1, paste.affinity(file.unit)),
        # What a hole was filled with, such as a cause, comes after the message itself.
        (0.3, template.rstrip(" .])'\"").endswith(HOLE) == bool(TOKEN.search(line, match.end) or line[-1:].isdigit())),
        (-0.3, match.start / len(line)),
    )
    return float((match.size - match.missing) ** 0.5 * (1 + sum(weight * sign for weight, sign in signs)))


def _explains(line: str, match: _Match, template: str, reports: bool) -> bool:
    """With no logger's prefix, it may be a question that shares some words with a message."""
    share = match.size / max(size_of(line), 1)
    if not _VALUE_SIGNS.search(line):
        return share >= _SHARE_OF_PLAIN_WORDS and reports and not match.missing
    is_start_explained = not TOKEN.search(line, 0, match.start) or template.startswith(HOLE)
    is_end_explained = not TOKEN.search(line, match.end) or HOLE in template[-3:]
    return (is_start_explained and is_end_explained and (reports or share >= 0.5)) or match.size >= 3 * MIN_SIZE


def _statement_start(text: str, start: int) -> int:
    """A formatter often leaves the call on the line above its text."""
    above = text.rfind("\n", 0, max(text.rfind("\n", 0, start), 0)) + 1
    return above if start - above < 400 and _STATEMENT_START.match(text[above:start]) else start
