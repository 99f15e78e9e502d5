"""Ranking quality through the gateway, as a client sees it."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

from bench.candidates import Need, queries_of, read_needs
from bench.peers.scoring import reciprocal_rank, summarize
from bench.product import Client, Json


def measure_quality(client: Client, needs: Sequence[Need], all_repositories: bool = False) -> Json:
    urls = {repository["repoName"]: repository["repoUrl"] for repository in client.repositories()}
    scored = []
    for need in needs:
        for query, group in queries_of(need):
            page = client.search(query, repoUrl=None if all_repositories else urls[need["repo"]])
            if page["indexing"] or page["degraded"]:
                raise SystemExit("The index is incomplete, so its figures would mislead")
            rank = reciprocal_rank(page["content"], need)
            scored.append({"kind": need["kind"], "tongue": group.rpartition(" ")[2], "reciprocalRank": rank})
    return summarize(scored)


def cosqa_needs(folder: Path, split: str) -> list[Need]:
    def answer(number: int) -> Json:
        return {"path": f"f{number}.py", "start": 1, "end": 10**6}

    rows = read_needs(folder / f"{split}.jsonl")
    return [{"repo": "cosqa", "kind": "cosqa", "en": row["query"], "relevant": [answer(row["id"])]} for row in rows]


def cosqa_repository(folder: Path, destination: Path) -> Path:
    """CoSQA's functions, one to a file."""
    if not (destination / ".git").exists():
        destination.mkdir(parents=True, exist_ok=True)
        for row in read_needs(folder / "functions.jsonl"):
            (destination / f"f{row['id']}.py").write_text(row["code"] + "\n", encoding="utf-8")
        commit_all(destination)
    return destination


def commit_all(folder: Path) -> None:
    git = ["git", "-C", str(folder), "-c", "user.name=Bench", "-c", "user.email=bench@example.invalid"]
    for step in (["init", "-q", "-b", "main", "--template="], ["add", "-A", "-f"], ["commit", "-q", "-m", "Corpus"]):
        subprocess.run([*git, *step], check=True, capture_output=True)
