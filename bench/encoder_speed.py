"""Measures the default encoder on one thread, beside the same model in 32-bit floats: python bench/encoder_speed.py"""

import json
import shutil
import statistics
import sysconfig
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import psutil

from codesearch.encoder import Encoder, EncoderSettings, cache, load_encoder, source

_TOKENS = 48
_TEXTS = 256
_TURN = 16
_NEEDS = Path(__file__).with_name("needs") / "needs.jsonl"


def code_texts() -> list[str]:
    """Take functions from the standard library, each long enough to fill the token limit."""
    modules = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    functions = (body for module in modules[:60] for body in module.read_text(encoding="utf-8").split("def ")[1:])
    return [f"def {body[:600]}" for body in functions if len(body) > 400][:_TEXTS]


def query_texts() -> list[str]:
    needs = [json.loads(line) for line in _NEEDS.read_bytes().splitlines()]
    return [need[tongue] for need in needs if need["kind"] == "concept" for tongue in ("en", "zh")][:_TEXTS]


def measure_footprint(settings: EncoderSettings) -> dict[str, float]:
    """Memory is the whole process's, the interpreter and the runtimes included."""
    texts, process = code_texts(), psutil.Process()
    began = time.process_time()
    encoder = load_encoder(settings, threads=1)
    load_seconds, loaded = time.process_time() - began, process.memory_info().rss
    encoder.encode(texts, _TOKENS)
    return {
        "loadCpuSeconds": round(load_seconds, 2),
        "rssMegabytesAfterLoad": round(loaded / 1e6),
        "rssMegabytesAfterEncoding": round(process.memory_info().rss / 1e6),
    }


def compare_with_floats(settings: EncoderSettings) -> dict[str, object]:
    from codesearch.encoder.graph import Graph
    from codesearch.encoder.local import LocalEncoder
    from codesearch.encoder.modernbert import write_graph

    prepared = cache.prepare(settings.model, settings.model_cache)
    with tempfile.TemporaryDirectory() as scratch:
        floats = shutil.copytree(prepared, Path(scratch) / "floats", ignore=shutil.ignore_patterns("model.*"))
        write_graph(source.read_folder(source.download(settings.model)), _TOKENS, floats / cache.GRAPH, Graph)
        ours, peer = LocalEncoder(prepared, threads=1), LocalEncoder(floats, threads=1)
        texts = code_texts()
        batches = [texts[start : start + _TURN] for start in range(0, len(texts), _TURN)]
        our_batches, peer_batches, code_cosines = _take_turns(ours, peer, batches)
        queries = [[query] for query in query_texts()]
        # One after the other, as in service: taking turns at each query would empty the CPU's cache.
        our_queries, our_vectors = zip(*(_timed(ours, query) for query in queries), strict=True)
        peer_queries, peer_vectors = zip(*(_timed(peer, query) for query in queries), strict=True)
        tokens = sum(len(ours.tokenize(text, _TOKENS)) for text in texts)
    cosines = [*code_cosines, *(np.concatenate(our_vectors) * np.concatenate(peer_vectors)).sum(axis=1)]
    return {
        "tokensPerCpuSecond": {"ours": round(tokens / our_batches), "floats": round(tokens / peer_batches)},
        "timesFasterThanFloats": round(peer_batches / our_batches, 2),
        "queryCpuMillisecondsMedian": {
            "ours": round(statistics.median(our_queries) * 1000, 1),
            "floats": round(statistics.median(peer_queries) * 1000, 1),
        },
        "cosineToFloats": {
            "texts": len(cosines),
            "mean": round(float(np.mean(cosines)), 4),
            "least": round(float(min(cosines)), 4),
        },
    }


def _take_turns(ours: Encoder, peer: Encoder, batches: list[list[str]]) -> tuple[float, float, list[float]]:
    """Alternate, so that other load on the machine slows both alike. Return both CPU times and the cosines."""
    our_total, peer_total, cosines = 0.0, 0.0, []
    for batch in batches:
        (our_seconds, our_vectors), (peer_seconds, peer_vectors) = _timed(ours, batch), _timed(peer, batch)
        our_total, peer_total = our_total + our_seconds, peer_total + peer_seconds
        cosines += list((our_vectors * peer_vectors).sum(axis=1))
    return our_total, peer_total, cosines


def _timed(encoder: Encoder, texts: list[str]) -> tuple[float, np.ndarray]:
    began = time.process_time()
    vectors = encoder.encode(texts, _TOKENS)
    return time.process_time() - began, vectors


def main() -> None:
    settings = EncoderSettings()
    report = compare_with_floats(settings)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        report |= pool.submit(measure_footprint, settings).result()
    print(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
