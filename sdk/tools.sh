# Sourced from this folder. Installs the pinned tools and puts them on the PATH.
cache="${XDG_CACHE_HOME:-$HOME/.cache}/countersign-ci"
export npm_config_audit=false npm_config_fund=false npm_config_update_notifier=false
export PIP_DISABLE_PIP_VERSION_CHECK=1 PYTHONDONTWRITEBYTECODE=1 RUFF_NO_CACHE=true

"$cache/sdk-venv/bin/pip" --version >/dev/null 2>&1 || python3 -m venv --clear "$cache/sdk-venv"
"$cache/sdk-venv/bin/pip" install --quiet -r requirements.txt

if ! cmp -s typescript/package-lock.json "$cache/sdk-node/installed"; then
  mkdir -p "$cache/sdk-node"
  cp typescript/package.json typescript/package-lock.json "$cache/sdk-node"
  (cd "$cache/sdk-node" && npm ci --ignore-scripts && cp package-lock.json installed)
fi
rm -rf typescript/node_modules
ln -s "$cache/sdk-node/node_modules" typescript/node_modules

export PATH="$cache/sdk-venv/bin:$cache/sdk-node/node_modules/.bin:$PATH"
