"""Results as the tables of docs/benchmarks.md. A table whose stages have not run is left as it is."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from statistics import mean

from bench import coding_agents, definitions, indexer_scale
from bench.product import Json

Results = Mapping[str, Json]
Rows = Iterable[Iterable[object]]

_PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
_GROUPS = ("concept en", "concept zh", "symbol", "code")
_RATIO_HEAD = ("Measure", "Ours", "Compared with", "Ratio")


def _company(results: Results) -> Rows:
    def row(title: str, by_tongue: Json) -> tuple[str, ...]:
        return title, *(f"{one['mrr']:.3f} ({one['first']:.0%}, {one['found']:.0%})" for one in by_tongue.values())

    scoring = results["company"]
    return [
        ("MRR@10 (first, in the top ten)", "English", "Chinese"),
        row("**All repositories, no filter**", scoring["all"]),
        row("The same, with `nearRepoUrl` on the need's repository", scoring["near"]),
        row("The same, with `nearRepoUrl` on one that has no answer", scoring["elsewhere"]),
        row("The need's repository alone", scoring["alone"]),
        row("Tuning needs, on which the ranker was fitted; no filter", results["company_tuning"]["all"]),
    ]


def _repositories(results: Results) -> Rows:
    rows = [
        (name, split, f"{alone:.2f}", f"{each['all'][name]:.2f}", f"{each['all'][name] / alone:.2f}")
        for split, stage in (("scoring", "company"), ("tuning", "company_tuning"))
        for each in [results[stage]["repositories"]]
        for name, alone in each["alone"].items()
    ]
    return [("MRR@10, both languages", "Split", "Alone", "Among all ten", "Kept"), *rows]


def _scores(results: Results) -> Rows:
    rows = (
        (f"{one['from']:.1f} to {one['to']:.1f}", one["count"], f"{one['score']:.2f}", f"{one['right']:.0%}")
        for one in results["company"]["scores"]
    )
    return [("First hit's `score`", "Questions", "Mean score", "It is a labelled answer"), *rows]


def _weak(results: Results) -> Rows:
    titles = {"unanswerable": "Nothing answers", "wrong": "The first hit is wrong", "right": "The first hit is right"}
    return [("Questions", "`weak`"), *((titles[key], f"{one:.0%}") for key, one in results["company"]["weak"].items())]


def _public(results: Results) -> Rows:
    issues, semble = results["swe_bench"], results["semble"].values()
    solved = f"{len(issues['solved']) / issues['issues']:.2f} ({len(issues['solved'])} of {issues['issues']})"
    ours, theirs = (mean(one[side] for one in semble) for side in ("ours", "semble"))
    return [
        ("Benchmark", "Measure", "Ours"),
        ("CoSQA, test split", "MRR@10", f"{results['cosqa']['mrrAt10']:.3f}"),
        ("SWE-bench Lite, Sphinx and xarray", "Function Acc@10", solved),
        ("semble's, eight repositories", "NDCG@10", f"{ours:.3f}; semble publishes {theirs:.3f}"),
    ]


def _by_group(metrics: Json) -> list[str]:
    return [f"{metrics[group]['mrrAt10']:.2f} ({metrics[group]['hitAt10']:.0%})" for group in _GROUPS]


def _usual(results: Results) -> Rows:
    return [
        ("MRR@10 (hit@10)", "English", "Chinese", "Name", "Code"),
        ("All five at once", *_by_group(results["usual"]["all"])),
        ("The need's repository alone", *_by_group(results["usual"]["own"])),
    ]


def _peers(results: Results) -> Rows:
    peers = results["peers"]
    return [
        ("Peer, on the need's repository alone", "English", "Chinese", "Name", "Code"),
        (f"semble {peers['semble']['version']}, with our encoder", *_by_group(peers["semble"]["metrics"])),
        ("Chroma, all-MiniLM-L6-v2, 40-line windows", *_by_group(peers["chroma"]["metrics"])),
    ]


def _ablation(results: Results) -> Rows:
    rows = ((signal, *(f"{value:.3f}" for value in one.values())) for signal, one in results["ablation"].items())
    return [("Left out", *results["ablation"]["Nothing"]), *rows]


def _pastes(results: Results) -> Rows:
    titles = {"trace": "Stack trace or frame", "log": "Log line", "sql": "SQL", "url": "Request", "file": "File name"}
    splits = results["pastes"].values()
    rows = (
        (title, *(f"{one[kind]['first']:.0%} of {one[kind]['count']}" for one in splits))
        for kind, title in (titles | {"all": "**All**"}).items()
    )
    return [("The first hit is right", "Tuning", "Scoring"), *rows]


def _navigation(results: Results) -> Rows:
    def row(language: str) -> tuple[str, ...]:
        ours, by_name = (results["navigation"][side][language]["all"] for side in ("ours", "byName"))
        return (
            f"{language}, {ours['calls']:,} calls and {ours['callers']:,} callers",
            f"{ours['first']:.3f} ({by_name['first']:.2f})",
            f"{ours['listed']:.3f}",
            f"{ours['certain']:.3f}",
            f"{ours['certainTrue']:.3f} ({by_name['certainTrue']:.2f})",
        )

    head = ("Ours (by name alone)", "Definition first", "Callers listed", "Callers `certain`", "`certain` are true")
    return [head, *map(row, results["navigation"]["ours"])]


def _navigation_speed(results: Results) -> Rows:
    times = results["navigation"]["milliseconds"]
    rows = (
        _ratio(f"{kind.title()}, p95", times[kind]["p95"], times["question"]["p95"], "ms", "a question")
        for kind in ("definition", "references")
    )
    return [_RATIO_HEAD, *rows]


def _ratio(measure: str, ours: float, other: float, unit: str, other_name: str) -> tuple[str, ...]:
    def shown(value: float) -> str:
        return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.1f} {unit}"

    return measure, shown(ours), f"{other_name}: {shown(other)}", f"{ours / other:.{2 if 20 * ours > other else 3}f}"


def _history(results: Results) -> Rows:
    history = results["history"]
    changed, words, sizes = history["changed"], history["words"], history["bytes"]
    places = {
        "blobs": "Blobs",
        "indexer": "An indexer's clone",
        "index": "An agent's index",
        "objects": "An agent's objects",
    }
    return [
        _RATIO_HEAD,
        ("CPU time to read and index it", f"{history['cpuSeconds']:.0f} s for {history['commits']:,} commits", "", ""),
        ("First log of a file, which fetches the objects", f"{history['firstSeconds']:.1f} s", "", ""),
        _ratio("`changed`, first page, median", changed["oursMs"], changed["gitMs"], "ms", "`git log -S`"),
        ("Its least lead over git", f"{changed['least']:.0f} times", "", ""),
        ("The same commits as git", f"{changed['same']} of {changed['texts']} texts", "", ""),
        *(_ratio(f"By words, {p}", words["ours"][p], words["question"][p], "ms", "a question") for p in ("p50", "p95")),
        *(_ratio(title, sizes[key] / 1e6, sizes["clone"] / 1e6, "MB", "a bare clone") for key, title in places.items()),
    ]


def _indexing(results: Results) -> Rows:
    index = results["indexing"]
    return [
        _RATIO_HEAD,
        _ratio("CPU time to `ready`", index["cpuSeconds"], index["encoderSeconds"], "s", "the encoder alone"),
        _ratio(
            f"{index['largest']} `searchable`", index["searchableSeconds"], index["parseSeconds"], "s", "bare parse"
        ),
        _ratio("Question while indexing, p95", index["busy"]["p95"], index["idle"]["p95"], "ms", "idle"),
        ("Peak memory, all processes", f"{index['peakBytes'] / 1e9:.2f} GB", "", ""),
    ]


def _latency(results: Results) -> Rows:
    latency, fairness = results["latency"], results["fairness"]
    during, after, same, asked = (
        results["replacement"][key] for key in ("during", "after", "sameFirstHit", "questions")
    )
    stop = f"{fairness['stopMs']:.0f} ms; at worst {fairness['worstStopMs']:.0f}, give or take 20"
    return [
        _RATIO_HEAD,
        *(_ratio(f"Question, {p}", latency["ours"][p], latency["floor"][p], "ms", "floor") for p in ("p50", "p95")),
        *(
            _ratio(f"Question beside 12 slow searches, {p}", fairness["busy"][p], fairness["idle"][p], "ms", "idle")
            for p in ("p50", "p95")
        ),
        ("Those searches stop after their callers hang up", stop, "", ""),
        *(_ratio(f"Question while Chroma is refilled, {p}", during[p], after[p], "ms", "after") for p in during),
        ("The same first hit then as after the switch", f"{same} of {asked}", "", ""),
    ]


def _load(results: Results) -> Rows:
    ours, first, one_core, over = (results["load"][key] for key in ("ours", "firstRelease", "oneCore", "overload"))
    rate, idle = ours["perSecond"], over["idle"]["p95"]
    refused = f"{over['refused']['p95']:.0f} ms; {over['withRetryAfter']:.0%} with `Retry-After`"
    return [
        _RATIO_HEAD,
        _ratio(f"Questions of {ours['clients']} clients", rate, first["perSecond"], "a second", "release 0.1.0"),
        _ratio("The same", rate, one_core["perSecond"], "a second", "on one core"),
        ("Refused or degraded", f"{ours['failures']} of {ours['requests']:,}", "", ""),
        _ratio("Memory meanwhile", ours["bytes"] / 1e6, one_core["bytes"] / 1e6, "MB", "on one core"),
        _ratio("At four times that rate: answered", over["perSecond"], over["capacity"], "a second", "32 clients"),
        _ratio("Those answered, p95", over["accepted"]["p95"], idle, "ms", "idle"),
        ("Those refused, p95", refused, "", ""),
        _ratio(f"Another caller, p95 ({over['other']['refused']} refused)", over["other"]["p95"], idle, "ms", "idle"),
    ]


def _scale(results: Results) -> Rows:
    index, search, pushes = results["large_index"], results["large_search"], results["large_pushes"]
    whole, tenth, exact, start = index["whole"], index["tenth"], search["exact"], search["start"]
    lines, vectors = index["corpus"]["lines"], results["large_vectors"]["vectors"]
    return [
        _RATIO_HEAD,
        ("Size", f"{lines:,} lines, {whole['chunks']:,} chunks, {vectors:,} vectors", "", ""),
        _ratio("CPU time to `searchable`", whole["cpuSeconds"], tenth["cpuSeconds"], "s", "a tenth of it"),
        _ratio("Peak memory meanwhile", whole["peakBytes"] / 1e6, tenth["peakBytes"] / 1e6, "MB", "a tenth"),
        ("The agent's memory beyond mapped files", f"{search['memory']['agent'] / 1e9:.2f} GB", "", ""),
        *((f"Disk, `{name}/`", f"{size / 1e9:.1f} GB", "", "") for name, size in search["disk"].items()),
        _ratio("Ready after a restart", start["seconds"], start["usualSeconds"], "s", "usual"),
        ("Chroma answers after", f"{start['undegradedSeconds']:.0f} s", "", ""),
        ("Vectors downloaded again", "some" if start["downloaded"] else "none", "", ""),
        _ratio("The agent's CPU for a push", pushes["all"], pushes["few"], "ms", "ten repositories"),
        _ratio("Exact search, first page", exact["oursMs"], exact["ripgrepMs"], "ms", "ripgrep"),
        ("Same number of lines as ripgrep", f"{exact['sameTotals']} of {exact['patterns']} patterns", "", ""),
    ]


def _scale_questions(results: Results) -> Rows:
    latency, recall = (results["large_search"][key] for key in ("latency", "recall"))

    def cell(case: str, caller: str) -> str:
        ours, usual = latency[case][caller]["p95"], latency[case]["usual"]["p95"]
        degraded = latency[case][caller]["degraded"]
        notes = [f"{recall[case][caller]:.3f}" if case in recall else "", f"{degraded} degraded" if degraded else ""]
        return "; ".join(filter(None, [f"{ours:.0f} ms ({ours / usual:.2f})", *notes]))

    titles = {"none": "No filter", "lang": "`lang:`", "path": "`path:`", "pushes": "Those mixed, with a push a second"}
    return [
        ("p95 (times the usual); recall@10", *(f"May read {caller}" for caller in recall["none"])),
        *((title, *(cell(case, caller) for caller in recall["none"])) for case, title in titles.items()),
    ]


_TABLES: dict[str, Callable[[Results], Rows]] = {
    "company": _company,
    "repositories": _repositories,
    "scores": _scores,
    "weak": _weak,
    "public": _public,
    "usual": _usual,
    "peers": _peers,
    "ablation": _ablation,
    "definitions": lambda results: definitions.table(results["definitions"]["rows"]),
    "pastes": _pastes,
    "navigation": _navigation,
    "navigation_speed": _navigation_speed,
    "coding_agents": lambda results: coding_agents.table(results["coding_agents"]),
    "history": _history,
    "indexing": _indexing,
    "latency": _latency,
    "load": _load,
    "indexer_scale": lambda results: indexer_scale.table(results["indexer_scale"]),
    "scale": _scale,
    "scale_questions": _scale_questions,
}


def write_report(results: Results) -> None:
    def table(found: re.Match[str]) -> str:
        with suppress(KeyError):
            head, *rows = (f"| {' | '.join(map(str, row))} |" for row in _TABLES[found[1]](results))
            return "\n".join(
                [f"<!-- {found[1]} -->", head, "|---" * (head.count("|") - 1) + "|", *rows, "<!-- end -->"]
            )
        return found[0]

    _PAGE.write_text(re.sub(r"<!-- (\w+) -->\n.*?<!-- end -->", table, _PAGE.read_text(), flags=re.DOTALL))
