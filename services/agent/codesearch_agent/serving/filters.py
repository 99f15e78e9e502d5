"""What each filter matches."""

import re
from collections.abc import Sequence
from contextlib import suppress

from tantivy import Query

from codesearch.errors import InvalidArgumentError
from codesearch.repo_names import matches_glob
from codesearch.repo_urls import parse_repo_url
from codesearch.storage.v1.storage_pb2 import Branch
from codesearch_agent.index import schema
from codesearch_agent.index.path_grams import END, path_holds
from codesearch_agent.query import terms
from codesearch_agent.query.syntax import Filter

REQUEST_IDS, REQUEST_URL, REQUEST_LANGUAGE, REQUEST_BRANCH = "repoIds", "repoUrl", "language", "branchName"
REPOSITORY_FIELDS = ("repo", REQUEST_IDS, REQUEST_URL)
LANGUAGE_FIELDS = ("lang", REQUEST_LANGUAGE)
BRANCH_FIELDS = ("branch", "rev", REQUEST_BRANCH)

_REGEX_SIGNS = re.compile(r"[\\^$|]|\.[*+]")
_GLOB_PARTS = {"**/": "(.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
_GLOB_PART = re.compile(r"\*\*/?|[*?]|[.+()\[\]{}]")
# A glob with wildcards at its ends alone.
_OPEN_ENDED = re.compile(r"(?:\*\*/)?(\*{0,2})([^*?/][^*?]*?)(\*{0,2})")
_TAGS = "refs/tags/"
_MIN_COMMIT_START = 7
_MAX_SIMPLE_LENGTH = 100
_MAX_SIMPLE_WILDCARDS = 3


def repo_id_of(url: str) -> str:
    """An address that cannot be read names no repository."""
    with suppress(InvalidArgumentError):
        return parse_repo_url(url).id
    return ""


def branches_named(value: str, branches: Sequence[Branch]) -> list[Branch]:
    """By name, full ref or glob. HEAD is the default branch, which comes first. A bare glob takes in no tag."""
    if value == "HEAD":
        return list(branches[:1])
    return [one for one in branches if one.name == value or _matches_ref(one, value)]


def revisions_named(value: str, branches: Sequence[Branch]) -> list[Branch]:
    """As `branches_named`, but a glob takes in tags too, and the start of a served commit will do."""
    named = branches_named(value, branches)
    if any(one.name == value for one in named):
        return named
    found = [one for one in branches if one in named or _matches_ref(one, _TAGS + value)]
    return found or [
        one for one in branches if len(value) >= _MIN_COMMIT_START and one.commit.startswith(value.lower())
    ]


def refs_named(one: Filter, branches: Sequence[Branch]) -> list[Branch]:
    return (revisions_named if one.field == "rev" else branches_named)(one.value, branches)


def _matches_ref(branch: Branch, value: str) -> bool:
    if branch.is_tag:
        return value.startswith(_TAGS) and matches_glob(branch.name.removeprefix(_TAGS), value.removeprefix(_TAGS))
    return matches_glob(branch.name, value.removeprefix("refs/heads/"))


def path_query(value: str) -> Query:
    if parts := _deciding_parts(value):
        return schema.any_of(map(path_holds, parts))
    try:
        return Query.regex_query(schema.SCHEMA, "path", path_regex(value))
    except ValueError:
        raise bad_path(value) from None


def _deciding_parts(value: str) -> list[str]:
    """A path matches `path_regex` if it holds one of these. Empty where no such list exists."""
    if _REGEX_SIGNS.search(value) or END in value or not (value := value.removeprefix("./")):
        return []
    if "*" not in value and "?" not in value:
        return [value]
    if not (glob := _OPEN_ENDED.fullmatch(value)) or value.endswith("/"):
        return []
    part = glob[2] if glob[1] else f"/{glob[2]}"
    if glob[3]:
        return [part]
    is_dotted_name = "." in part and "/" not in glob[2]
    return [part + END] if is_dotted_name else [f"{part}/", part + END]


def bad_path(value: str) -> InvalidArgumentError:
    return InvalidArgumentError(f"path:{value[:200]} is not a valid pattern, or is too complex")


def is_simple_path(value: str) -> bool:
    """tantivy builds a whole automaton at once, which for a class or a counted repeat can take minutes."""
    is_regex = _REGEX_SIGNS.search(value)
    if len(value) > _MAX_SIMPLE_LENGTH or (is_regex and re.search(r"\\[a-zA-Z]|[{\[]", value)):
        return False
    return len(re.findall(r"(?<!\\)[.*?+]" if is_regex else r"\*+|\?", value)) <= _MAX_SIMPLE_WILDCARDS


def path_regex(value: str) -> str:
    """For the whole of a lower-case path, from a part of one, a glob or a regular expression."""
    if _REGEX_SIGNS.search(value):
        # tantivy matches whole terms and knows no anchors.
        branches = [value] if "(" in value else value.split("|")
        pattern = "(?i)" + "|".join(
            ("" if one.startswith("^") else ".*")
            + f"({one.removeprefix('^').removesuffix('$')})"
            + ("" if one.endswith("$") else ".*")
            for one in branches
        )
    else:
        body = _GLOB_PART.sub(lambda part: _GLOB_PARTS.get(part[0], "\\" + part[0]), value.lower().removeprefix("./"))
        if "*" in value or "?" in value:
            pattern = f"(.*/)?{body.strip('/')}(/.*)?"
        else:
            pattern = f"(.*/)?{body[1:]}.*" if body.startswith("/") else f".*{body}.*"
    return pattern


def symbol_terms(value: str) -> list[str]:
    """A chunk that defines this name has one of these terms."""
    parts = terms.symbol_parts(value) or [value]
    return [terms.definition_term(*parts[-2:]), terms.alias_term(*parts)]
