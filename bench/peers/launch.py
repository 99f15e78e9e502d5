"""Starts a peer's runner in a process of its own, on one thread."""

import json
import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any

from codesearch.encoder import EncoderSettings
from codesearch.encoder.cache import prepare

PEERS = ("semble", "chroma")
ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / ".data" / "bench"
_SEMBLE = "semble==0.7.0"
# semble runs our encoder on the same releases as we do.
_ENCODER_PACKAGES = ("filelock", "numpy", "onnxruntime", "pydantic", "tokenizers")
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"), "1")


def run_peer(peer: str, corpora: Path, needs: Path, output: Path, fresh: bool = False) -> dict[str, Any]:
    """Index every git repository in `corpora`, run the needs, and return the report (see the package's docstring).

    Indexes and their CPU times are kept in .data/bench for each repository, commit and model, so an interrupted
    run resumes. Pass `fresh` to measure them again, as a change to the encoder's speed or the machine requires.
    """
    if peer not in PEERS:
        raise ValueError(f"unknown peer {peer!r}: choose from {', '.join(PEERS)}")
    python = _prepare_semble() if peer == "semble" else Path(sys.executable)
    environment = os.environ | _ONE_THREAD
    environment["PYTHONPATH"] = os.pathsep.join([str(ROOT), str(ROOT / "lib")])
    environment["SEMBLE_CACHE_LOCATION"] = str(DATA / "semble-cache")
    paths = [str(path.resolve()) for path in (corpora, needs, output)]
    command = [str(python), "-m", f"bench.peers.{peer}_peer", *paths, *(["--fresh"] if fresh else [])]
    subprocess.run(command, env=environment, check=True)
    report: dict[str, Any] = json.loads(output.read_bytes())
    return report


def _prepare_semble() -> Path:
    """Install semble apart, since its tree-sitter conflicts with ours, and convert the model it will be given."""
    settings = EncoderSettings()
    prepare(settings.model, settings.model_cache)
    uv, venv = Path(sys.executable).with_name("uv"), DATA / "semble-venv"
    python = venv / "bin" / "python"
    if not python.exists():
        subprocess.run([uv, "venv", "--quiet", "--clear", "--python", sys.executable, venv], check=True)
    pins = [f"{package}=={version(package)}" for package in _ENCODER_PACKAGES]
    subprocess.run([uv, "pip", "install", "--quiet", "--python", python, _SEMBLE, *pins], check=True)
    return python
