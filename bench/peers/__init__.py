"""Runs the search tools we compare against. From the checkout's root:

    from bench.peers import run_peer

    report = run_peer("semble", corpora, needs, output)

or `python -m bench.peers semble CORPORA NEEDS OUTPUT`. The report, also written to `output` as JSON:

    {"peer": "semble", "version": "0.7.0", "model": ..., "maxTokens": 1024,
     "repositories": {NAME: {"commit": ..., "indexCpuSeconds": ..., "chunks": ..., "cached": false}},
     "metrics": {"concept en": {"mrrAt10": ..., "hitAt10": ..., "n": ...}, "concept zh": ..., "symbol": ...},
     "queries": [{"id": ..., "repo": ..., "kind": ..., "tongue": "en", "seconds": ..., "cpuSeconds": ...,
                  "reciprocalRank": ...,
                  "hits": [{"repoName": ..., "filePath": ..., "startRow": ..., "endRow": ...}]}]}

Each need is searched in its own repository: in English, and a concept in Chinese too. Rows count from 1 and
include both ends. Index times leave out loading the model. Queries are timed afresh in every run, in process.
"""

from bench.peers.launch import PEERS, run_peer

__all__ = ["PEERS", "run_peer"]
