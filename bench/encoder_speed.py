"""Measures the local encoder on one thread: python bench/encoder_speed.py [MODEL]"""

import argparse
import json
import statistics
import sysconfig
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import psutil

from codesearch.encoder import EncoderSettings
from codesearch.encoder.cache import prepare

_TOKENS = 48
_TEXTS = 512
_QUERIES = ("where is the session cookie signed", "用户认证逻辑", "校验登录token", "retry with backoff")


def code_texts() -> list[str]:
    """Take functions from the standard library, each long enough to fill the token limit."""
    modules = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    functions = (body for module in modules[:60] for body in module.read_text(encoding="utf-8").split("def ")[1:])
    return [f"def {body[:600]}" for body in functions if len(body) > 400][:_TEXTS]


def measure(settings: EncoderSettings) -> dict[str, float]:
    texts, process = code_texts(), psutil.Process()
    began = time.process_time()
    from codesearch.encoder.local import load_local  # importing the runtimes is part of loading

    encoder = load_local(settings, threads=1)
    load_seconds, loaded_rss = time.process_time() - began, process.memory_info().rss

    tokens = sum(len(encoder.tokenize(text, _TOKENS)) for text in texts)
    began = time.process_time()
    encoder.encode(texts, _TOKENS)
    throughput = tokens / (time.process_time() - began)

    query_seconds = []
    for query in _QUERIES * 25:
        began = time.process_time()
        encoder.encode([query], _TOKENS)
        query_seconds.append(time.process_time() - began)
    return {
        "tokensPerCpuSecond": round(throughput),
        "queryCpuMillisecondsMedian": round(statistics.median(query_seconds) * 1000, 1),
        "loadCpuSeconds": round(load_seconds, 2),
        "rssMegabytesAfterLoad": round(loaded_rss / 1e6),
        "rssMegabytesAfterEncoding": round(process.memory_info().rss / 1e6),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default=EncoderSettings().model)
    settings = EncoderSettings(model=parser.parse_args().model)
    prepare(settings.model, settings.model_cache)
    # A new process, so that a first run's conversion does not count as the encoder's memory.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        print(json.dumps(pool.submit(measure, settings).result(), indent=2))


if __name__ == "__main__":
    main()
