# shellcheck shell=bash
# Shared by the corpus scripts: turns published source archives into one-commit git repositories.
# apt runs on a private state directory against the machine's own mirror, so no root is needed.

die() {
  echo "$*" >&2
  exit 1
}

# open_destination DEST: creates DEST and a scratch directory in it, so finished trees move in atomically.
open_destination() {
  [ $# -eq 1 ] || die "usage: $0 DEST"
  mkdir -p -- "$1"
  destination=$(realpath -- "$1")
  scratch=$(mktemp -d "$destination/.unpacking-XXXXXX")
  trap 'rm -rf "$scratch"' EXIT
}

private_apt() {
  APT_CONFIG="$scratch/apt.conf" "$@"
}

load_source_index() {
  [ ! -f "$scratch/apt.conf" ] || return 0
  local mirror
  # shellcheck disable=SC2016 # apt expands this field itself
  mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Release: bookworm' 'Component: main' | sed -n 1p)
  [ -n "$mirror" ] || die "apt is not configured for Debian 12 (bookworm)"
  mkdir -p "$scratch/lists/partial" "$scratch/cache"
  echo "deb-src $mirror bookworm main" >"$scratch/sources.list"
  cat >"$scratch/apt.conf" <<CONF
Dir::Etc::SourceList "$scratch/sources.list";
Dir::Etc::SourceParts "/dev/null";
Dir::State::Lists "$scratch/lists";
Dir::Cache "$scratch/cache";
APT::Sandbox::User "$(id -un)";
CONF
  private_apt apt-get -qq --error-on=any update
}

# The author, date and settings are fixed, so the same tree always gives the same commit.
commit_tree() {
  local tree=$1 message=$2 date=2024-01-01T00:00:00Z
  local git=(env -i "PATH=$PATH" GIT_CONFIG_NOSYSTEM=1 "GIT_AUTHOR_DATE=$date" "GIT_COMMITTER_DATE=$date"
    git -C "$tree" -c user.name=codesearch -c user.email=bench@example.invalid
    -c core.compression=1 -c core.safecrlf=false -c gc.auto=0)
  "${git[@]}" init --quiet --initial-branch=main
  "${git[@]}" add --force .
  "${git[@]}" commit --quiet --message "$message"
}

# Each downloader takes PACKAGE VERSION and leaves the archive in the current directory as "archive".
download_debian() {
  load_source_index
  private_apt apt-get -qq source --only-source --tar-only "$1" >/dev/null
  mv "$1_$2".orig.tar.* archive || die "Debian 12 no longer has $1 $2; it offers: $(ls)"
}

download_pypi() {
  python3 -m pip download --quiet --disable-pip-version-check --no-deps --no-binary "$1" "$1==$2"
  mv ./*.tar.gz archive
}

download_npm() {
  mv "$(npm pack --silent "$1@$2")" archive
}

# add_repository NAME debian|pypi|npm PACKAGE VERSION: the upstream archive, unpatched, becomes DEST/NAME.
add_repository() {
  local name=$1 registry=$2 package=$3 version=$4
  local target="$destination/$name" work="$scratch/work-$name"
  if [ ! -d "$target/.git" ]; then
    [ ! -e "$target" ] || die "$target is in the way: it is not a git repository"
    mkdir -p "$work/tree"
    (
      cd "$work" || exit
      "download_$registry" "$package" "$version"
    )
    tar --extract --file "$work/archive" --directory "$work/tree" --strip-components=1 --no-same-owner --exclude=.git
    commit_tree "$work/tree" "$package $version"
    mv "$work/tree" "$target"
    rm -rf "$work"
  fi
  echo "$name $version"
}
