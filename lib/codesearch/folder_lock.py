"""One process at a time for a data folder. The lock ends with the process, however that ends."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from codesearch.errors import FailedPreconditionError

LOCK_FILE = "lock"


@contextmanager
def locked(folder: Path, holder: str, wait_seconds: float = 0) -> Iterator[int]:
    """Yields the lock's file descriptor. A child that inherits it holds the lock too."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        file = (folder / LOCK_FILE).open("a")
    except OSError as error:
        raise FailedPreconditionError(f"Cannot use {folder} as a data folder: {error.strerror}") from None
    give_up = time.monotonic() + wait_seconds
    with file:
        while True:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() >= give_up:
                    raise FailedPreconditionError(
                        f"The data folder {folder} is already in use by another {holder}: stop it, or choose another"
                    ) from None
                time.sleep(0.1)
        yield file.fileno()
