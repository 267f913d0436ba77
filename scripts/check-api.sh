#!/usr/bin/env bash
# Fuzzes every operation of the server at $COUNTERSIGN_BIN. Arguments go to `schemathesis run`.
set -euo pipefail
COUNTERSIGN_BIN=$(realpath "${COUNTERSIGN_BIN:?Set it to the path of the countersign binary.}")
cd "$(dirname "$0")/.."

venv="${XDG_CACHE_HOME:-$HOME/.cache}/countersign-ci/api-venv"
"$venv/bin/pip" --version >/dev/null 2>&1 || python3 -m venv --clear "$venv"
"$venv/bin/pip" install --quiet --disable-pip-version-check schemathesis==4.32.5 hypothesis==6.177.3

export COUNTERSIGN_BIN PYTHONPATH="$PWD/scripts/api_check:$PWD/examples/refunds"
export PYTHONDONTWRITEBYTECODE=1 PYTHONHASHSEED=0 no_proxy=127.0.0.1
exec "$venv/bin/python" scripts/api_check/fuzz.py "$@"
