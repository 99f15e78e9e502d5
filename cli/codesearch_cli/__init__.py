"""The `codesearch` command."""
