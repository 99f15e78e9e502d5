"""The Chroma server of `codesearch up`.

Two servers on one folder corrupt it, so this one must never outlive its parent, even after kill -9. Chroma holds
the GIL for as long as it runs, so a small guard process watches the parent's pipe for it, and restarts it if it dies.
"""

import os
import select
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from codesearch.folder_lock import locked

_SERVER = "import sys, chromadb_rust_bindings as chroma; chroma.cli(['chroma', 'run', *sys.argv[1:]])"
# The server inherits the guard's lock, which thus lasts for as long as either does.
_LOCK_WAIT_SECONDS = 10


@contextmanager
def chroma_server(folder: Path) -> Iterator[str]:
    """Yields the server's URL; it starts to answer a moment later."""
    with locked(folder, "Chroma server", _LOCK_WAIT_SECONDS), socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-P", "-m", __name__, str(folder), str(port)]
    # Leaving the block closes the pipe, and waits for the guard.
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True):
        yield f"http://127.0.0.1:{port}"


def _guard(folder: Path, port: str) -> None:
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("CHROMA_", "OTEL_"))}
    command = [sys.executable, "-P", "-c", _SERVER, "--path", str(folder), "--host", "127.0.0.1", "--port", port]
    with locked(folder, "Chroma server", _LOCK_WAIT_SECONDS) as lock:
        while True:
            with (folder / "server.log").open("wb") as log:
                server = subprocess.Popen(
                    command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=environment, pass_fds=[lock]
                )
            while server.poll() is None:
                if select.select([sys.stdin], [], [], 1)[0]:
                    # Chroma logs each write before it answers, and the vector packs are the record anyway.
                    server.kill()
                    server.wait()
                    return


if __name__ == "__main__":
    _guard(Path(sys.argv[1]), sys.argv[2])
