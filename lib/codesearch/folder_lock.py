"""One process at a time for a data folder. The lock ends with the process, however that ends."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from codesearch.errors import FailedPreconditionError


@contextmanager
def locked(folder: Path, holder: str, wait_seconds: float = 0) -> Iterator[None]:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        held = FileLock(folder / "lock").acquire(timeout=wait_seconds)
    except Timeout:
        raise FailedPreconditionError(
            f"The data folder {folder} is in use by another {holder}: stop it, or choose another folder"
        ) from None
    except OSError as error:
        raise FailedPreconditionError(f"Cannot use {folder} as a data folder: {error.strerror}") from None
    with held:
        yield
