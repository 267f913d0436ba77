#!/usr/bin/env bash
# Installs from a git URL (so, the last commit) and from the packaged crate, and runs each
# binary's demo from an empty folder. This catches files that only a working tree has.
set -euo pipefail
cd "$(dirname "$0")/.."

repository=$PWD
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$repository/target}"
export CLAWHUB_REGISTRY=http://127.0.0.1:0 # Nothing can listen there.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

install_and_run() {
  local root="$scratch/$1"
  shift
  cargo install --debug --locked --root "$root" "$@"
  mkdir "$root/elsewhere"
  (cd "$root/elsewhere" && env -u DATABASE_URL "$root/bin/countersign" demo --yes) | tee "$root/demo.log"
  if ! grep -qF 'Refunds at the shop: 1.' "$root/demo.log"; then
    echo "error: the demo did not end with exactly one refund" >&2
    exit 1
  fi
}

install_and_run from-git --git "file://$repository" --rev "$(git rev-parse HEAD)" countersign

cargo package --package countersign --locked --no-verify --allow-dirty
id=$(cargo pkgid countersign)
crate="countersign-${id##*[#@]}"
# Packaged files carry a fixed old time, which cargo could take for "already built".
tar -xzmf "$CARGO_TARGET_DIR/package/$crate.crate" -C "$scratch"
install_and_run from-package --path "$scratch/$crate"

echo "Both installs ran the demo."
