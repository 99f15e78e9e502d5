"""Ends child processes when their parent ends, even by kill -9, and with no help from the child."""

import fcntl
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress


@contextmanager
def lifeline() -> Iterator[int]:
    """The read end of a pipe that closes with the block, or with this process. The child must inherit it."""
    read_end, write_end = os.pipe()
    try:
        yield read_end
    finally:
        os.close(write_end)
        os.close(read_end)


def kill_when_cut(read_end: int, target: int) -> None:
    """Have Linux kill a process, or a group if negative, once the pipe is closed or written to."""
    if sys.platform == "linux":
        with suppress(ProcessLookupError):
            fcntl.fcntl(read_end, fcntl.F_SETOWN, target)
            fcntl.fcntl(read_end, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(read_end, fcntl.F_SETFL, os.O_ASYNC)
