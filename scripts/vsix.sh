#!/usr/bin/env bash
# Builds $1, or else target/wavelens.vsix, with the server inside: $WAVELENS, or else the release build.
set -euo pipefail
server=$(realpath "${WAVELENS:-$(dirname "$0")/../target/release/wavelens}")
vsix=$(realpath "${1:-$(dirname "$0")/../target/wavelens.vsix}")
cd "$(dirname "$0")/../editors/vscode"
rm -rf dist
npx --no -- esbuild src/extension.ts --bundle --minify --platform=node --external:vscode \
  --outfile=dist/extension.js --log-level=warning
cp ../../docs/wavelens.schema.json ../../LICENSE "$server"{,-worker} dist
npx --no -- vsce package --no-dependencies --allow-missing-repository --skip-license \
  --out "$vsix" | tail -1
