"""Paths are bytes in git and in storage, and text everywhere else."""


def path_text(path: bytes) -> str:
    """A byte that is not UTF-8 becomes \\xNN, so that two such paths stay apart."""
    return path.decode(errors="backslashreplace")
