#!/usr/bin/env bash
# Formats, validates, lints and tests the module and its examples. It needs no AWS account, and no
# network once micromamba has installed the tools.
set -euo pipefail
cd "$(dirname "$0")"

tools="${XDG_CACHE_HOME:-$HOME/.cache}/countersign-ci/terraform"
packages=(terraform=1.15 terraform-provider-aws=6.46 tflint=0.62)
export CHECKPOINT_DISABLE=1 AWS_EC2_METADATA_DISABLED=true TF_IN_AUTOMATION=1 TFLINT_DISABLE_VERSION_CHECK=1
export PATH="$tools/bin:$PATH"

step() {
  printf '\n== [%4ds] %s\n' "$SECONDS" "$*"
  "$@"
}

# Written last, so that an interrupted install or a changed version installs again.
if [[ "$(cat "$tools/installed" 2>/dev/null)" != "${packages[*]}" ]]; then
  command -v micromamba >/dev/null || { echo "Install micromamba, which fetches Terraform and tflint." >&2; exit 1; }
  rm -rf "$tools"
  step micromamba create --yes --quiet --prefix "$tools" --override-channels --channel conda-forge "${packages[@]}"
  echo "${packages[*]}" >"$tools/installed"
fi

# Work on a copy, so that the lock file and state of a deployed example are left alone.
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
tar --create --exclude-from=.gitignore --exclude=.terraform . | tar --extract --directory "$copy"
cd "$copy"
touch terraformrc
export TF_CLI_CONFIG_FILE="$copy/terraformrc"

step terraform fmt -check -diff -recursive
for folder in . examples/*; do
  step terraform -chdir="$folder" init -backend=false -input=false -plugin-dir="$tools/plugins" >/dev/null
  step terraform -chdir="$folder" validate -no-color
done
step tflint --recursive --config "$PWD/.tflint.hcl"
step terraform test -no-color
printf '\n== [%4ds] Terraform checks passed.\n' "$SECONDS"
