#!/usr/bin/env bash
# Regenerates, lints, tests and packs both SDKs, then runs their examples against $COUNTERSIGN_BIN.
set -euo pipefail
COUNTERSIGN_BIN=$(realpath "${COUNTERSIGN_BIN:?Set it to the path of the countersign binary.}")
cd "$(dirname "$0")"

step() {
  printf '\n== [%4ds] %s\n' "$SECONDS" "$*"
  "$@"
}

step ./generate.sh --build
source tools.sh
fixture="$PWD/../scripts/api_check:$PWD/../examples/refunds"
export COUNTERSIGN_BIN MYPY_CACHE_DIR="$cache/sdk-mypy" no_proxy=127.0.0.1

mapfile -t python_files < <(git ls-files --cached --others --exclude-standard '*.py')
step ruff format --check "${python_files[@]}"
step ruff check "${python_files[@]}"
MYPYPATH="python/src:$fixture" step mypy --strict --config-file python/pyproject.toml "${python_files[@]}"
mapfile -t typescript_files < <(git ls-files --cached --others --exclude-standard '*.ts')
step prettier --check "${typescript_files[@]}"

# From here on, only the installed packages are used, as in somebody's own project.
project=$(mktemp -d)
trap 'rm -rf "$project"' EXIT
python -m venv --without-pip "$project/venv"
step pip --python "$project/venv/bin/python" install --quiet --no-compile dist/*.whl "$(grep pytest requirements.txt)"
step "$project/venv/bin/python" -m pytest --quiet -p no:cacheprovider python/tests

cp typescript/{example.ts,test/*.ts} "$project"
echo '{"type": "module"}' >"$project/package.json"
step npm install --prefix "$project" --offline "$PWD"/dist/*.tgz
step tsc --strict --module nodenext --target es2022 --skipLibCheck \
  --typeRoots typescript/node_modules/@types --types node "$project"/*.ts
step node --test --test-reporter spec "$project"/*.test.js

PYTHONPATH="$fixture" step python run_examples.py "$project"
printf '\n== [%4ds] The SDKs passed.\n' "$SECONDS"
