"""Results as the tables of docs/benchmarks.md. A table whose stages have not run is left as it is."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from bench.product import Json

Results = Mapping[str, Json]
Rows = Iterable[Iterable[object]]

_PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
_GROUPS = ("concept en", "concept zh", "symbol", "code")
_RATIO_HEAD = ("Measure", "Ours", "Compared with", "Ratio", "Target")


def _quality(results: Results) -> Rows:
    def cells(metrics: Json) -> list[str]:
        return [f"{metrics[group]['mrrAt10']:.2f} ({metrics[group]['hitAt10']:.0%})" for group in _GROUPS]

    ours, peers = results["quality"], results["peers"]
    return [
        ("MRR@10 (hit@10)", "English", "Chinese", "Name", "Code"),
        ("**codesearch**", *cells(ours["own"])),
        ("codesearch, all repositories at once", *cells(ours["all"])),
        (f"semble {peers['semble']['version']}, with our encoder", *cells(peers["semble"]["metrics"])),
        ("Chroma, all-MiniLM-L6-v2, 40-line windows", *cells(peers["chroma"]["metrics"])),
    ]


def _cosqa(results: Results) -> Rows:
    ours = results["quality"]["cosqa"]
    return [
        ("CoSQA test split", "MRR@10", "hit@10"),
        ("codesearch", f"{ours['mrrAt10']:.3f}", f"{ours['hitAt10']:.0%}"),
    ]


def _ablation(results: Results) -> Rows:
    rows = ((signal, *(f"{value:.3f}" for value in one.values())) for signal, one in results["ablation"].items())
    return [("Left out", "Held-out needs", "The same, all repositories", "Tuning needs", "CoSQA dev"), *rows]


def _ratio(measure: str, ours: float, other: float, unit: str, other_name: str, most: float) -> tuple[str, ...]:
    def shown(value: float) -> str:
        return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.1f} {unit}"

    verdict = f"≤ {most:g}" + ("" if ours / other <= most else ", **missed**")
    return measure, shown(ours), f"{other_name}: {shown(other)}", f"{ours / other:.2f}", verdict


def _speed(results: Results) -> Rows:
    index, latency = results["indexing"], results["latency"]
    semble = sum(one["indexCpuSeconds"] for one in results["peers"]["semble"]["repositories"].values())
    load, largest = latency["load"], index["largest"]
    return [
        _RATIO_HEAD,
        _ratio("CPU time to `ready`", index["cpuSeconds"], semble, "s", "semble", 0.2),
        _ratio(f"{largest} `searchable`", index["searchableSeconds"], index["parseSeconds"], "s", "bare parse", 10),
        _ratio("Question, p50", latency["ours"]["p50"], latency["floor"]["p50"], "ms", "floor", 2),
        _ratio("Question, p95", latency["ours"]["p95"], latency["floor"]["p95"], "ms", "floor", 4),
        _ratio("Question while indexing, p95", index["busy"]["p95"], index["idle"]["p95"], "ms", "idle", 3),
        ("Peak memory, all processes", f"{index['peakBytes'] / 1e9:.2f} GB", "", "", "< 2 GB"),
        (
            f"{load['clients']} clients at once",
            f"{load['failures']} of {load['requests']} failed; {load['perSecond']:.0f} a second",
            *("", "", "0 failed"),
        ),
    ]


def _scale(results: Results) -> Rows:
    whole, tenth, search = results["large_index"]["whole"], results["large_index"]["tenth"], results["large_search"]
    exact, latency = search["exact"], search["latency"]
    growth = round(whole["chunks"] / tenth["chunks"], 1)
    return [
        _RATIO_HEAD,
        ("Size", f"{whole['chunks']:,} chunks, {results['large_vectors']['vectors']:,} vectors", "", "", ""),
        _ratio("CPU time to `searchable`", whole["cpuSeconds"], tenth["cpuSeconds"], "s", "a tenth of it", growth),
        _ratio("Peak memory meanwhile", whole["peakBytes"] / 1e6, tenth["peakBytes"] / 1e6, "MB", "a tenth", growth),
        ("Memory while serving", f"{search['bytes'] / 1e9:.1f} GB", "", "", ""),
        _ratio("Exact search, first page", exact["oursMs"], exact["ripgrepMs"], "ms", "ripgrep", 0.2),
        ("Same number of lines as ripgrep", f"{exact['sameTotals']} of {exact['patterns']} patterns", "", "", ""),
        *(
            _ratio(
                f"Question, p95, may read {caller}", latency[caller]["p95"], latency["usual"]["p95"], "ms", "usual", 3
            )
            for caller in search["recall"]
        ),
        *(
            (f"Recall@10, may read {caller}", f"{one:.3f}", "", "", "≥ 0.95")
            for caller, one in search["recall"].items()
        ),
    ]


_TABLES: dict[str, Callable[[Results], Rows]] = {
    "quality": _quality,
    "cosqa": _cosqa,
    "ablation": _ablation,
    "speed": _speed,
    "scale": _scale,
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
