#!/usr/bin/env bash
# Builds the last commit into target/releases/VERSION, with checksums. It publishes nothing.
# Usage: scripts/release.sh [binary] [lambda] [sdks]. With no part named, it builds all three.
set -euo pipefail
cd "$(dirname "$0")/.."

fail() {
  echo "error: $*" >&2
  exit 1
}

# Prints the version that every package has, and that a tag such as v1.2.3 on the commit names.
agreed_version() {
  python3 - "$@" <<'PYTHON'
import json, sys, tomllib
from pathlib import Path

def read(path):
    return (tomllib if path.endswith(".toml") else json).loads(Path(path).read_text())

versions = {
    "Cargo.toml": read("Cargo.toml")["package"]["version"],
    "lambda/Cargo.toml": read("lambda/Cargo.toml")["package"]["version"],
    "sdk/python/pyproject.toml": read("sdk/python/pyproject.toml")["project"]["version"],
    "sdk/typescript/package.json": read("sdk/typescript/package.json")["version"],
    "sdk/typescript/package-lock.json": read("sdk/typescript/package-lock.json")["version"],
    **{f"the tag {tag}": tag.removeprefix("v") for tag in sys.argv[1].split()},
}
if len(set(versions.values())) > 1:
    sys.exit("error: the versions differ:" + "".join(f"\n  {v}  {place}" for place, v in versions.items()))
print(versions["Cargo.toml"])
PYTHON
}

build_binary() {
  local name
  name="countersign-$version-$(uname -s | tr '[:upper:]' '[:lower:]')-$(uname -m)"
  cargo build --profile dist --locked --package countersign
  mkdir "$name"
  cp "$CARGO_TARGET_DIR/dist/countersign" LICENSE README.md "$name"
  [[ $("$name/countersign" --version) == "countersign $version" ]] || fail "the binary is not version $version"
  tar --create --gzip --owner 0 --group 0 --file "$built/$name.tar.gz" "$name"
}

build_lambda() {
  local function
  lambda/build.sh
  for function in api worker; do
    cp "target/lambda/countersign-$function/bootstrap.zip" "$built/countersign-lambda-$function-$version.zip"
  done
}

build_sdks() {
  python3 -m venv "$scratch/venv"
  "$scratch/venv/bin/pip" install --quiet --disable-pip-version-check --constraint sdk/python/requirements.txt build
  # This builds the wheel from the source package, and so tries both.
  "$scratch/venv/bin/python" -m build --quiet --outdir sdk/dist sdk/python
  npm run --silent --prefix sdk/typescript build
  cp sdk/dist/*.whl sdk/dist/*.tar.gz sdk/dist/*.tgz "$built"
}

(($#)) || set -- binary lambda sdks
for part in "$@"; do
  [[ $part =~ ^(binary|lambda|sdks)$ ]] || fail "there is no part '$part'. The parts are binary, lambda and sdks"
done

repository=$PWD
commit=$(git rev-parse HEAD)
tags=$(git tag --points-at "$commit" 'v[0-9]*')
[[ -z $(git status --porcelain) ]] || echo "warning: changes that are not committed are left out" >&2
CARGO_TARGET_DIR=$(realpath --canonicalize-missing "${CARGO_TARGET_DIR:-target}")
export CARGO_TARGET_DIR

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
built="$scratch/built"
mkdir "$scratch/source" "$built"
# With the commit's own time on the files, cargo could take them for "already built".
git archive "$commit" | tar --extract --touch --directory "$scratch/source"
cd "$scratch/source"

version=$(agreed_version "$tags")
for part in "$@"; do
  printf '\n== [%4ds] %s\n' "$SECONDS" "$part"
  "build_$part"
done

# Parts of one commit add up. Those of another are not kept beside them.
release="$repository/target/releases/$version"
[[ $(cat "$release/COMMIT" 2>/dev/null) == "$commit" ]] || rm -rf "$release"
mkdir -p "$release"
cd "$release"
cp "$built"/* .
echo "$commit" >COMMIT
sha256sum COMMIT countersign-* >SHA256SUMS
printf '\n== [%4ds] %s\n' "$SECONDS" "$release"
cat SHA256SUMS
