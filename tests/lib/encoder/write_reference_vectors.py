"""Recomputes each line of reference_vectors.jsonl. Run it in an environment of its own with sentence-transformers."""

import json
from functools import cache
from pathlib import Path

import torch
from sentence_transformers import SentenceTransformer

FILE = Path(__file__).with_name("reference_vectors.jsonl")
ORIGINALS = {"Xenova/all-MiniLM-L6-v2": "sentence-transformers/all-MiniLM-L6-v2"}


@cache
def reference(model):
    loaded = SentenceTransformer(ORIGINALS.get(model, model), device="cpu", model_kwargs={"dtype": torch.float32})
    loaded.max_seq_length = 512
    return loaded


rows = [json.loads(line) for line in FILE.read_bytes().splitlines()]
for row in rows:
    vector = reference(row["model"]).encode(row["text"], normalize_embeddings=True)
    row["vector"] = [round(float(value), 4) for value in vector]
FILE.write_text("".join(json.dumps(row, ensure_ascii=False, separators=(",", ":")) + "\n" for row in rows), "utf-8")
