#!/usr/bin/env bash
# Builds target/wavelens.vsix, with the release build of the server inside.
set -euo pipefail
cd "$(dirname "$0")/../editors/vscode"
rm -rf dist
npx esbuild src/extension.ts --bundle --minify --platform=node --external:vscode \
  --outfile=dist/extension.js --log-level=warning
cp ../../docs/wavelens.schema.json ../../LICENSE ../../target/release/wavelens{,-worker} dist
npx vsce package --no-dependencies --allow-missing-repository --skip-license \
  --out ../../target/wavelens.vsix | tail -1
