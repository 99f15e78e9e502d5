"""Keeps each model ready to run, in a folder that needs neither the network nor the original files."""

import hashlib
import logging
import re
import shutil
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel

from codesearch.encoder import source
from codesearch.errors import UnavailableError

logger = logging.getLogger(__name__)

GRAPH = "model.onnx"
TOKENIZER = "tokenizer.json"
_CARD = "card.json"
_RECIPE = 2  # raise it when the graph that we build changes
# Attention's memory grows with the square of the length.
LONGEST_TEXT_TOKENS = 1024


class Card(BaseModel):
    id: str
    pooling: source.Pooling
    max_tokens: int


def prepare(model: str, cache: Path) -> Path:
    """Return the prepared model's folder, building it if no process has yet."""
    folder = Path(model).expanduser()
    if not folder.is_dir() and model.startswith(("/", ".", "~")):
        raise UnavailableError("there is no such folder")
    origin = _folder_signature(folder) if folder.is_dir() else model
    target = cache.expanduser() / hashlib.sha256(f"{_RECIPE} {origin}".encode()).hexdigest()[:16]
    # Looking before locking lets a filled cache be mounted read-only.
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(target.with_suffix(".lock")):
            if not target.exists():
                logger.info("Preparing the embedding model %s; this happens once", model)
                _build(source.read_folder(folder if folder.is_dir() else source.download(model)), target)
    return target


def read_card(folder: Path) -> Card:
    return Card.model_validate_json((folder / _CARD).read_bytes())


def _folder_signature(folder: Path) -> str:
    """Notice replaced files without reading hundreds of megabytes at every start."""
    stats = {name: (folder / name).stat() for name in source.model_files(folder)}
    return repr([str(folder.resolve()), [(name, stat.st_size, stat.st_mtime_ns) for name, stat in stats.items()]])


def _build(model: source.Source, target: Path) -> None:
    staging = target.with_suffix(".partial")
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir()
    max_tokens = min(model.config.get("max_position_embeddings", 512), LONGEST_TEXT_TOKENS)
    if model.config.get("model_type") in ("roberta", "xlm-roberta", "mpnet"):
        max_tokens -= 2  # these count positions from 2
    if model.weights[0].suffix == ".safetensors":
        from codesearch.encoder.modernbert import write_graph

        write_graph(model, max_tokens, staging / GRAPH)
    else:
        for path in model.weights:
            shutil.copyfile(path, staging / path.name)
    shutil.copyfile(model.tokenizer, staging / TOKENIZER)
    family = re.sub("[^a-z0-9]", "", str(model.config.get("model_type")).lower())[:12]
    card = Card(id=f"{family}-{model.fingerprint()[:12]}", pooling=model.pooling, max_tokens=max_tokens)
    (staging / _CARD).write_text(card.model_dump_json())
    staging.rename(target)
