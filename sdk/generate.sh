#!/usr/bin/env bash
# Generates both SDKs from openapi.yaml. With --build, also packs them into sdk/dist.
set -euo pipefail
cd "$(dirname "$0")"
source tools.sh

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
python prepare.py ../openapi.yaml "$scratch"
version=$(node -p "require('$scratch/python.json').info.version")
operations=$(grep -o '"operationId":' "$scratch/python.json" | wc -l)

expect_every_operation() {
  (($2 == operations)) || { echo "The $1 SDK has $2 of $operations operations." >&2 && exit 1; }
}

openapi-python-client generate --path "$scratch/python.json" --output-path "$scratch/python" \
  --config python/generator.yaml --custom-template-path python/templates --meta none --fail-on-warning
package=python/src/countersign
rm -rf "$package"/{api,models}
cp -r "$scratch"/python/{api,models,client.py,errors.py,types.py} "$package"
cp "$scratch/event.py" "$package/models"
echo "API_VERSION = \"$version\"" >"$package/version.py"
# The layer raises for every status but a success, so no call returns None in place of a record.
find "$package/api" -name '*.py' -exec perl -pi -e 's/^\) -> (.+) \| None:$/) -> $1:/' {} +
expect_every_operation Python "$(grep -rl '^def sync_detailed' "$package/api" | wc -l)"

(cd typescript && DOCUMENT="$scratch/typescript.json" openapi-ts --no-log-file 2>&1) | tee "$scratch/log"
if grep -qiE 'warn|skipp|deprecated' "$scratch/log"; then
  echo 'The TypeScript generator gave a warning.' >&2 && exit 1
fi
echo "export const API_VERSION = \"$version\";" >typescript/src/generated/version.ts
expect_every_operation TypeScript "$(grep -c "url: '/v1/" typescript/src/generated/sdk.gen.ts)"

if [[ ${1:-} == --build ]]; then
  rm -rf dist typescript/dist
  cp ../LICENSE python && cp ../LICENSE typescript
  python -m build --wheel --no-isolation --outdir dist python
  (cd typescript && tsc && npm pack --silent --pack-destination ../dist)
fi
