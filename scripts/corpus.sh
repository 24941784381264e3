#!/usr/bin/env bash
# Unpacks the kernels that tests/corpus.json lists into .corpus, which git ignores.
set -euo pipefail
cd "$(dirname "$0")/.."
mkdir -p .corpus && cd .corpus

if ! command -v apt-get >/dev/null; then
  echo "The corpus comes from Debian's packages; the tests that need it will be skipped." >&2
  exit 0
fi
for package in $(sed -n 's/.*"package": "\([^"]*\)".*/\1/p' ../tests/corpus.json); do
  [ -d "$package" ] && continue
  echo "Downloading Debian's $package, to unpack and not to install."
  apt-get download -qq "$package" 2>/dev/null || { echo "$package is not available; its tests will be skipped." >&2; continue; }
  rm -rf unpacking && mkdir unpacking
  dpkg-deb --fsys-tarfile "$package"_*.deb | tar -x -C unpacking --wildcards '*.cl' '*.h' 2>/dev/null || true
  mv unpacking "$package"
  rm "$package"_*.deb
done
