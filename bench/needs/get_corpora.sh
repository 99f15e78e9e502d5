#!/usr/bin/env bash
# Usage: get_corpora.sh DEST
# Unpacks the codebases that needs.jsonl refers to, each as the git repository DEST/<name>.
set -euo pipefail
# shellcheck source=bench/needs/sources.sh
source "$(dirname "${BASH_SOURCE[0]}")/sources.sh"

open_destination "$@"
add_repository scrapy pypi scrapy 2.11.2
add_repository beets pypi beets 1.6.0
add_repository hikaricp debian hikaricp 2.7.9
add_repository jsoup debian jsoup 1.15.3
add_repository leaflet debian leaflet 1.7.1~dfsg
add_repository xterm npm @xterm/xterm 5.5.0
add_repository restic debian restic 0.14.0
add_repository puma debian puma 5.6.5
add_repository tmux debian tmux 3.3a
