# Sourced from the repository's root. Installs what the benchmarks need, and sets $bench_python.
bench_venv="${XDG_CACHE_HOME:-$HOME/.cache}/countersign-benches"
bench_python="$bench_venv/bin/python"
[[ -x $bench_python ]] || python3 -m venv "$bench_venv"
"$bench_python" -m pip install --quiet --disable-pip-version-check -r benches/requirements.txt
npm ci --prefix benches --ignore-scripts --no-audit --no-fund --loglevel error >/dev/null
