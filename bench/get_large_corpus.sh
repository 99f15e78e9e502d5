#!/usr/bin/env bash
# Usage: get_large_corpus.sh DEST
# Unpacks unrelated codebases for the scale benchmark, each as the git repository DEST/<name>,
# and prints how many lines their text files under 1 MB hold.
set -euo pipefail
# shellcheck source=bench/needs/sources.sh
source "$(dirname "${BASH_SOURCE[0]}")/needs/sources.sh"

count_lines() {
  git -C "$1" ls-tree -r -l -z HEAD | awk 'BEGIN { RS = ORS = "\0" } $1 != 120000 && $4 < 1000000 { sub(/^[^\t]*\t/, ""); print }' |
    (cd "$1" && xargs -0 -r grep -I -c -h '' -- || true) | awk '{ lines += $1 } END { print lines + 0 }'
}

open_destination "$@"
total=0
while read -r name package version; do
  add_repository "$name" debian "$package" "$version" >/dev/null </dev/null
  lines=$(count_lines "$destination/$name")
  printf '%-10s %9d\n' "$name" "$lines"
  total=$((total + lines))
done <<'PACKAGES'
go golang-1.19 1.19.8
cpython python3.11 3.11.2
spring libspring-java 4.3.30
rails rails 6.1.7.10+dfsg
redis redis 7.0.15
guava guava-libraries 31.1
PACKAGES
printf '%-10s %9d\n' total "$total"
