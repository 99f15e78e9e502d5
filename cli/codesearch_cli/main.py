"""The `codesearch` command. Each subcommand imports what it needs, so that the light ones start fast."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from codesearch.errors import CodesearchError

app = typer.Typer(
    help="Search your git repositories in Chinese or English.", no_args_is_help=True, pretty_exceptions_enable=False
)
Data = Annotated[Path | None, typer.Option(metavar="DIR", help="Data folder (default: ~/.local/share/codesearch).")]


@app.command()
def up(
    repos: Annotated[list[str] | None, typer.Argument(metavar="[REPO ...]", help="Paths or git URLs to index.")] = None,
    data: Data = None,
    port: Annotated[int | None, typer.Option(help="HTTP port (default: 8080).")] = None,
    grpc_port: Annotated[int | None, typer.Option(help="gRPC port (default: 50051).")] = None,
    host: Annotated[str | None, typer.Option(help="Address to listen on (default: 127.0.0.1).")] = None,
    config: Annotated[Path | None, typer.Option(help="YAML file of git hosts and access rules.")] = None,
) -> None:
    """Run everything in one command."""
    from codesearch_cli.up import run_up

    run_up(repos or [], data=data, port=port, grpc_port=grpc_port, host=host, config=config)


@app.command()
def gateway() -> None:
    """Run the gateway alone, configured by CODESEARCH_* variables."""
    from codesearch_cli.services import run_gateway

    run_gateway()


@app.command()
def agent() -> None:
    """Run an agent alone, configured by CODESEARCH_* variables."""
    from codesearch_cli.services import run_agent

    run_agent()


@app.command()
def indexer() -> None:
    """Run an indexer alone, configured by CODESEARCH_* variables."""
    from codesearch_cli.services import run_indexer

    run_indexer()


def main() -> None:
    # Our matrices are small, and idle BLAS threads spin on cores that searches need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
    try:
        app()
    except CodesearchError as error:
        print(f"codesearch: {error}", file=sys.stderr)
        sys.exit(2)
