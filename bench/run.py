"""Runs the benchmarks, and writes their tables into docs/benchmarks.md.

    python -m bench.run RELEVANCE [STAGE ...]

RELEVANCE holds the held-out needs: get_corpora.sh, queries.jsonl and cosqa/. Each stage stores its result in the
work folder, and may use what earlier stages left there.
"""

import argparse
import json
import subprocess
from functools import cached_property
from pathlib import Path

from bench import indexing, large_corpus, latency, quality, scale
from bench.ablation import ablate
from bench.candidates import Need, collect_cases, queries_of, read_needs
from bench.peers import PEERS, run_peer
from bench.product import Json, Product, repositories_in
from bench.report import write_report

BENCH = Path(__file__).parent
STAGES = ("peers", "indexing", "latency", "quality", "ablation", "large_index", "large_vectors", "large_search")
_FILLER_FUNCTIONS = 150_000


class Stages:
    def __init__(self, relevance: Path, work: Path) -> None:
        self._relevance = relevance
        self._work = work
        self._held_out = read_needs(relevance / "queries.jsonl")
        self._own = read_needs(BENCH / "needs" / "needs.jsonl")
        self._usual, self._tuning, self._large = (work / f"data-{name}" for name in ("usual", "tuning", "large"))

    def peers(self) -> Json:
        needs = self._relevance / "queries.jsonl"
        reports = {peer: run_peer(peer, self._corpora, needs, self._work / f"{peer}.json") for peer in PEERS}
        return {
            peer: {key: one[key] for key in ("version", "metrics", "repositories")} for peer, one in reports.items()
        }

    def indexing(self) -> Json:
        return indexing.index_afresh(self._usual, repositories_in(self._corpora), _questions(self._own))

    def latency(self) -> Json:
        questions = _questions(self._held_out)
        with Product(self._usual) as product:
            product.wait_until("ready")
            return latency.against_floor(product, questions) | {"load": latency.many_clients(product, questions)}

    def quality(self) -> Json:
        with Product(self._usual) as product:
            product.wait_until("ready")
            results = {
                "own": quality.measure_quality(product, self._held_out),
                "all": quality.measure_quality(product, self._held_out, all_repositories=True),
            }
        with Product(self._tuning, self._tuning_repositories()) as product:
            product.wait_until("ready")
            return results | quality.measure_quality(product, quality.cosqa_needs(self._relevance / "cosqa", "test"))

    def ablation(self) -> Json:
        fitted_on = [*self._own, *quality.cosqa_needs(self._relevance / "cosqa", "dev")]
        return ablate(collect_cases(self._tuning, fitted_on), collect_cases(self._usual, self._held_out))

    def large_index(self) -> Json:
        corpus = self._fetched(BENCH / "get_large_corpus.sh", "corpora-large")
        repositories = large_corpus.split_corpus(corpus, self._work / "thousand", _FILLER_FUNCTIONS)
        return {
            "whole": scale.index_keywords(self._large, repositories),
            "tenth": scale.index_keywords(self._work / "data-tenth", repositories[5::10]),
        }

    def large_vectors(self) -> Json:
        large_corpus.write_synthetic_vectors(self._large, *large_corpus.read_vectors(self._tuning))
        with Product(self._large) as product:
            return {"vectors": sum(repository["vectorsDone"] for repository in product.wait_until("ready"))}

    def large_search(self) -> Json:
        return scale.search_at_scale(self._large, self._usual, self._work / "thousand", _questions(self._held_out))

    @cached_property
    def _corpora(self) -> Path:
        return self._fetched(self._relevance / "get_corpora.sh", "corpora")

    def _tuning_repositories(self) -> list[Path]:
        cosqa = quality.cosqa_repository(self._relevance / "cosqa", self._work / "cosqa" / "cosqa").resolve()
        return [*repositories_in(self._fetched(BENCH / "needs" / "get_corpora.sh", "corpora-tuning")), cosqa]

    def _fetched(self, script: Path, name: str) -> Path:
        subprocess.run([script, self._work / name], check=True, stdout=subprocess.DEVNULL)
        return self._work / name


def _questions(needs: list[Need]) -> list[str]:
    return [query for need in needs if need["kind"] == "concept" for query, _ in queries_of(need)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("relevance", type=Path)
    parser.add_argument("stages", nargs="*", metavar="STAGE", help=f"{', '.join(STAGES)}; by default, all")
    parser.add_argument("--work", type=Path, default=BENCH.parent / ".data" / "bench")
    arguments = parser.parse_args()
    if unknown := set(arguments.stages) - set(STAGES):
        parser.error(f"unknown stage {unknown.pop()}")
    if not (arguments.relevance / "queries.jsonl").exists():
        parser.error(f"{arguments.relevance} has no queries.jsonl; docs/benchmarks.md says what the folder holds")
    results = arguments.work.absolute() / "results"
    results.mkdir(parents=True, exist_ok=True)
    stages = Stages(arguments.relevance.absolute(), results.parent)
    for name in arguments.stages or STAGES:
        result = json.dumps(getattr(stages, name)())
        (results / f"{name}.json").write_text(result)
        print(name, result, flush=True)
    write_report({path.stem: json.loads(path.read_bytes()) for path in results.glob("*.json")})


if __name__ == "__main__":
    main()
