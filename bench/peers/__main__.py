import argparse
from pathlib import Path

from bench.peers import PEERS, run_peer

parser = argparse.ArgumentParser(description="Index a folder of git repositories with a peer and run the needs.")
parser.add_argument("peer", choices=PEERS)
parser.add_argument("corpora", type=Path)
parser.add_argument("needs", type=Path)
parser.add_argument("output", type=Path)
parser.add_argument("--fresh", action="store_true", help="index again instead of using cached indexes")
run_peer(**vars(parser.parse_args()))
