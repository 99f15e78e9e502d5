"""The front-end code that calls a route."""

import re

from codesearch_agent.index.templates import HOLE, templates_in
from codesearch_agent.index.unit_terms import Mark, route_words
from codesearch_agent.navigation.codebase import having, in_family
from codesearch_agent.navigation.findings import Finding
from codesearch_agent.navigation.languages.javascript import JavaScriptRules
from codesearch_agent.search.pastes.anchored import Anchored
from codesearch_agent.search.pastes.paste import Paste
from codesearch_agent.search.pastes.routes.patterns import ANY, segments_of
from codesearch_agent.search.pastes.routes.reader import Route
from codesearch_agent.search.turns import Steps

_MAX_FILES = 60
_MAX_CALLERS = 10
_VERB = "(get|post|put|delete|patch)"
_VERB_BEFORE = re.compile(rf"(?i){_VERB}\w*(?:<[^()]*>)?\(\s*[\w.]*\s*\+?\s*$")
_VERB_BESIDE = re.compile(rf"""(?i)(?:method|type)\s*:\s*["'`]{_VERB}""")
_NEARBY = 120


def find_callers(paste: Paste, route: Route, routes: list[Route]) -> Steps[list[Finding]]:
    """`routes` are those of its repository, whose own paths are no calls."""
    codebase, scored = paste.codebase, {}
    words = route_words(" ".join(route.segments))[-2:]
    declared = {(one.unit.key, one.row) for one in routes}
    for count in (2, 1) if words else ():
        query = in_family(having(*map(Mark.ROUTE_WORD.of, words[-count:])), JavaScriptRules.languages)
        for unit in codebase.units(query, _MAX_FILES, None if count == 2 else route.unit.repository):
            file = Anchored(codebase.scope.view, unit, [])
            for start, end, text in templates_in(unit.path, unit.language, file.text):
                if words[-1] in text.lower() and (shared := _shared(route, text, unit.repository)):
                    found, verb = file.finding(start, end, "caller"), _verb_at(file.text, start, end)
                    if (unit.key, found.start_row) not in declared and (
                        not (verb and route.verbs) or verb in route.verbs
                    ):
                        scored[found] = bool(verb), unit.repository == route.unit.repository, shared, -unit.role
            yield None
        if scored:
            break
    ordered = sorted(scored, key=lambda one: (codebase.order(one.unit), one.start_row))
    # A path with no verb near it is often a page's, so those count only when nothing else does.
    best = sorted(ordered, key=scored.__getitem__, reverse=True)[:_MAX_CALLERS]
    return [one for one in best if scored[one][:2] == scored[best[0]][:2]]


def _shared(route: Route, text: str, repository: int) -> int:
    """How many plain segments the two paths end with. A front end has a base of its own, so either may be longer."""
    if " " in text or "/" not in text or text.startswith((".", "@")):
        return 0
    path = re.sub(rf"^{HOLE}|(?<=\w){HOLE}$", "", text.partition("?")[0])
    called = segments_of(path)
    pairs = list(zip(reversed(route.segments), reversed(called), strict=False))
    plain = sum(one != ANY for one, _ in pairs)
    is_enough = plain > 1 or (plain and repository == route.unit.repository and len(route.segments) <= len(called) + 2)
    return plain if is_enough and all(one == other for one, other in pairs) else 0


def _verb_at(text: str, start: int, end: int) -> str:
    before, after = text[max(start - _NEARBY, 0) : start], text[end : end + _NEARBY]
    found = _VERB_BEFORE.search(before) or _VERB_BESIDE.search(after.partition("})")[0])
    found = found or _VERB_BESIDE.search(before.rpartition("{")[2])
    return found[1].upper() if found else ""
