"""Usage: PYTHONPATH=tests python scripts/measure_sizing.py REPO

Prints each service's memory, disk and CPU time with a tiny repository, and again with REPO as well.
"""

import os
import sys
import tempfile
import time
from contextlib import redirect_stdout
from pathlib import Path

import psutil

from support import shop
from support.repos import GitRepo
from support.stack import Stack
from support.tools import TOOLS_BIN


def report(stack: Stack, url: str) -> None:
    repo_id = stack.add(url, until=None)["id"]
    peaks = dict.fromkeys(stack.processes, 0)
    while (status := stack.status(repo_id))["state"] != "ready":
        if status["state"] == "failed":
            sys.exit(status["error"])
        peaks = {name: max(peak, memory(stack, name)) for name, peak in peaks.items()}
        time.sleep(0.5)
    for number in range(50):
        stack.search(f"用户认证逻辑 {number}")
    print(f"{status['fileCount']} files, {status['chunkCount']} chunks, {status['vectorsTotal']} vectors")
    for name, peak in peaks.items():
        disk = sum(file.stat().st_size for file in (stack.folder / name).rglob("*") if file.is_file())
        seconds = sum(sum(process.cpu_times()[:4]) for process in processes(stack, name))
        most = max(peak, memory(stack, name))
        print(f"  {name:8} {most / 1e6:6.0f} MB of memory {disk / 1e6:6.0f} MB of disk {seconds:6.0f} CPU seconds")


def processes(stack: Stack, name: str) -> list[psutil.Process]:
    parent = psutil.Process(stack.processes[name].popen.pid)
    return [parent, *parent.children(recursive=True)]


def memory(stack: Stack, name: str) -> int:
    try:
        return sum(process.memory_info().rss for process in processes(stack, name))
    except psutil.NoSuchProcess:
        return 0


if __name__ == "__main__":
    os.environ["PATH"] += f"{os.pathsep}{TOOLS_BIN}"
    # A stack prints its logs when it ends, which would bury the figures.
    with (
        redirect_stdout(None),
        tempfile.TemporaryDirectory() as folder,
        Stack("nats", Path(folder), workers=2, log_level="error") as running,
        redirect_stdout(sys.__stdout__),
    ):
        report(running, GitRepo(Path(folder) / "shop", shop.FILES).url)
        report(running, str(Path(sys.argv[1]).absolute()))
