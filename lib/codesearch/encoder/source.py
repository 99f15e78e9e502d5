"""Finds a model's published files, in a folder or on the hub, and reads what they say about it."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from codesearch.errors import UnavailableError

Pooling = Literal["cls", "mean"]

_POOLING_FILE = "1_Pooling/config.json"
_POOLING_FLAGS: dict[str, Pooling] = {"pooling_mode_cls_token": "cls", "pooling_mode_mean_tokens": "mean"}
_DESCRIPTION_FILES = ("config.json", "tokenizer.json", "modules.json", _POOLING_FILE)
_SAFETENSORS = "model.safetensors"
_ONNX_FILES = ("onnx/model.onnx", "model.onnx")
_HUB_TIMEOUT_SECONDS = 10


@dataclass(frozen=True, slots=True)
class Source:
    config: dict[str, Any]
    tokenizer: Path
    weights: list[Path]  # safetensors to convert, or an ONNX graph followed by its external data
    pooling: Pooling

    def fingerprint(self) -> str:
        """Hash what decides the vectors, and nothing about where it came from."""
        digest = hashlib.sha256(json.dumps([self.config, self.pooling], sort_keys=True).encode())
        for path in (self.tokenizer, *self.weights):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()


def model_files(folder: Path) -> list[str]:
    """List the files in a folder that may belong to a model."""
    names = (*_DESCRIPTION_FILES, _SAFETENSORS, *_ONNX_FILES, *(f"{name}_data" for name in _ONNX_FILES))
    return [name for name in names if (folder / name).is_file()]


def read_folder(folder: Path) -> Source:
    present = model_files(folder)
    for required in ("config.json", "tokenizer.json"):
        if required not in present:
            raise UnavailableError(f"{folder} has no {required}")
    if "modules.json" in present:
        steps = {module["type"].rpartition(".")[2] for module in _read_json(folder / "modules.json")}
        if unknown := steps - {"Transformer", "Pooling", "Normalize"}:
            raise UnavailableError(f"its {', '.join(sorted(unknown))} step is not supported")
    config = _read_json(folder / "config.json")
    return Source(
        config=config,
        tokenizer=folder / "tokenizer.json",
        weights=[folder / name for name in _weight_files(config, present)],
        pooling=_pooling(_read_json(folder / _POOLING_FILE)) if _POOLING_FILE in present else "mean",
    )


def download(name: str) -> Path:
    """Fetch only the files we need into the hub client's cache, and return their folder."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import huggingface_hub as hub

    try:
        # Unlike a download, this call is not retried, so a hub that is out of reach shows at once.
        info = hub.model_info(name, timeout=_HUB_TIMEOUT_SECONDS)
    except Exception as error:
        if isinstance(cached := hub.try_to_load_from_cache(name, "config.json"), str):
            return Path(cached).parent
        raise UnavailableError(f"it is no folder, and {hub.constants.ENDPOINT} did not supply it: {error}") from error
    published = [file.rfilename for file in info.siblings or []]
    config = Path(hub.hf_hub_download(name, "config.json"))
    for file in (*_DESCRIPTION_FILES, *_weight_files(_read_json(config), published)):
        if file in published:
            hub.hf_hub_download(name, file)
    return config.parent


def _weight_files(config: dict[str, Any], available: list[str]) -> list[str]:
    if config.get("model_type") == "modernbert" and _SAFETENSORS in available:
        return [_SAFETENSORS]
    for graph in _ONNX_FILES:
        if graph in available:
            return [name for name in (graph, f"{graph}_data") if name in available]
    raise UnavailableError(f"it has neither {_ONNX_FILES[0]} nor ModernBERT weights in {_SAFETENSORS}")


def _pooling(config: dict[str, Any]) -> Pooling:
    flags = [key for key, value in config.items() if key.startswith("pooling_mode_") and value]
    # Newer sentence-transformers releases write one name instead of a flag for each mode.
    mode = config.get("pooling_mode") or "+".join(_POOLING_FLAGS.get(flag, flag) for flag in flags)
    if mode not in ("cls", "mean"):
        raise UnavailableError(f"its pooling ({mode}) is not supported: only CLS and mean are")
    return "cls" if mode == "cls" else "mean"


def _read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())
