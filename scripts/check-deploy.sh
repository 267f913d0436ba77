#!/usr/bin/env bash
# Validates compose.yaml and deploy/kubernetes, then runs their containers' commands as local processes of
# $COUNTERSIGN_BIN. It needs micromamba, and no container engine or cluster.
set -euo pipefail
COUNTERSIGN_BIN=$(realpath "${COUNTERSIGN_BIN:?Set it to the path of the countersign binary.}")
cd "$(dirname "$0")/.."

tools="${XDG_CACHE_HOME:-$HOME/.cache}/countersign-ci/deploy"
programs=(kustomize=5.8 docker-compose=5.5)
schemas=kubernetes-validate==1.37.0

# Written last, so that an interrupted install or a changed version installs again.
if [[ "$(cat "$tools/installed" 2>/dev/null)" != "${programs[*]} $schemas" ]]; then
  rm -rf "$tools"
  micromamba create --yes --quiet --prefix "$tools" --override-channels --channel conda-forge "${programs[@]}"
  python3 -m venv "$tools/venv"
  "$tools/venv/bin/pip" install --quiet --disable-pip-version-check "$schemas"
  echo "${programs[*]} $schemas" >"$tools/installed"
fi
export PATH="$tools/bin:$tools/venv/bin:$PATH"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

kustomize build deploy/kubernetes >"$scratch/kubernetes.yaml"
# The command `kubernetes-validate` would pass a kind that it has no schema for.
python - "$scratch/kubernetes.yaml" >"$scratch/kubernetes.json" <<'PYTHON'
import json, sys, kubernetes_validate, yaml

resources = list(yaml.safe_load_all(open(sys.argv[1])))
for resource in resources:
    for version in "1.30", "1.37":
        kubernetes_validate.validate(resource, version, strict=True)
json.dump(resources, sys.stdout)
PYTHON

export COUNTERSIGN_BIN PYTHONPATH="$PWD/scripts/api_check:$PWD/examples/refunds"
export PYTHONDONTWRITEBYTECODE=1 no_proxy=127.0.0.1
timeout --foreground 300 python scripts/deploy_check/rehearse.py "$scratch/kubernetes.json"
