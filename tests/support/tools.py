"""Outside programs that tests run against."""

import os
import shutil
import socket
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
TOOLS_BIN = ROOT / ".tools" / "bin"


def require(program):
    """Return a program's path. Without it the test skips, except in CI, where nothing may be left out."""
    if path := shutil.which(program):
        return path
    stop = pytest.fail if os.environ.get("CI") else pytest.skip
    return stop(f"{program} is not installed: run make tools")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
