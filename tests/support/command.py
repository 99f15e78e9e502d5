"""The `codesearch` command, run as from a shell."""

import os
import pty
import re
import subprocess
import termios
from contextlib import suppress

from support.processes import CODESEARCH

_SETTINGS = ("CODESEARCH_", "OTEL_", "NO_COLOR", "FORCE_COLOR", "TTY_", "COLUMNS")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


def without_colours(text):
    return _COLOUR.sub("", text)


class Command:
    """`Command(url)("search", "x")` gives the finished process, whose output is text."""

    def __init__(self, url, **variables):
        inherited = {key: value for key, value in os.environ.items() if not key.startswith(_SETTINGS)}
        self.environment = inherited | {"CODESEARCH_URL": url, "TERM": "xterm"} | variables

    def __call__(self, *arguments, stdin=b"", cwd=None, code=0):
        command = [CODESEARCH, *map(str, arguments)]
        done = subprocess.run(command, input=stdin, capture_output=True, cwd=cwd, env=self.environment, timeout=120)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == code, done.stdout + done.stderr
        return done

    def on_terminal(self, *arguments, cwd=None, code=0):
        """Everything that a terminal was sent."""
        screen, terminal = pty.openpty()
        termios.tcsetwinsize(terminal, (40, 160))
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
        with subprocess.Popen([CODESEARCH, *map(str, arguments)], cwd=cwd, env=self.environment, **streams) as process:
            os.close(terminal)
            shown = b""
            with os.fdopen(screen, "rb", buffering=0) as reader, suppress(OSError):
                while block := reader.read(65536):
                    shown += block
        assert process.returncode == code, shown.decode()
        return shown.decode().replace("\r\n", "\n")
