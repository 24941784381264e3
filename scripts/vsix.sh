#!/usr/bin/env bash
# Builds target/wavelens.vsix, with the server inside: $WAVELENS, or else the release build.
set -euo pipefail
server=$(realpath "${WAVELENS:-$(dirname "$0")/../target/release/wavelens}")
cd "$(dirname "$0")/../editors/vscode"
rm -rf dist
npx esbuild src/extension.ts --bundle --minify --platform=node --external:vscode \
  --outfile=dist/extension.js --log-level=warning
cp ../../docs/wavelens.schema.json ../../LICENSE "$server"{,-worker} dist
npx vsce package --no-dependencies --allow-missing-repository --skip-license \
  --out ../../target/wavelens.vsix | tail -1
