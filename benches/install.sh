# Sourced from the repository's root. Installs what the benchmarks need, and sets $bench_python.
# Restate's server is large and type checks do not need it, so `run` installs it, with `bench_npm`.
bench_venv="${XDG_CACHE_HOME:-$HOME/.cache}/countersign-benches"
bench_python="$bench_venv/bin/python"

# Takes a file to keep a sum in, that sum, and a command to run unless it has already succeeded for it.
bench_once() {
  [[ $2 != "$(cat "$1" 2>/dev/null)" ]] || return 0
  "${@:3}" >/dev/null
  echo "$2" >"$1"
}
bench_npm() {
  bench_once "$1/node_modules/.sum" "$(sha256sum <"$1/package-lock.json")" \
    npm ci --prefix "$1" --ignore-scripts --no-audit --no-fund --loglevel error
}
bench_pip=("$bench_python" -m pip install --quiet --disable-pip-version-check)

[[ -x $bench_python ]] || python3 -m venv "$bench_venv"
bench_once "$bench_venv/requirements.sum" "$(sha256sum <benches/requirements.txt)" "${bench_pip[@]}" -r benches/requirements.txt
bench_npm benches

# Building the SDK is slow and rewrites its generated code, so build a copy.
bench_sdk="$bench_venv/sdk"
rm -rf "$bench_sdk"
mkdir "$bench_sdk"
git ls-files -z --cached --others --exclude-standard LICENSE openapi.yaml sdk/resources.json sdk/python ':!sdk/python/tests' |
  tar --create --null --ignore-failed-read --files-from - | tar --extract --directory "$bench_sdk"
bench_once "$bench_sdk.sum" "$(find "$bench_sdk" -type f -exec sha256sum {} + | sort | sha256sum)" "${bench_pip[@]}" "$bench_sdk/sdk/python"
