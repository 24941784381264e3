#!/usr/bin/env bash
# Unpacks the kernels that tests/corpus.json lists, and PyOpenCL's example hosts, into .corpus,
# which git ignores.
set -euo pipefail
cd "$(dirname "$0")/.."
mkdir -p .corpus && cd .corpus

for package in $(sed -n 's/.*"package": "\([^"]*\)".*/\1/p' ../tests/corpus.json) python-pyopencl-doc; do
  [ -d "$package" ] && continue
  echo "Downloading Debian's $package, to unpack and not to install."
  rm -rf unpacking && mkdir -p unpacking/files
  if ! (cd unpacking && apt-get download -qq "$package"); then
    echo "The tests need the kernels of Debian's $package, and apt-get could not download it." >&2
    echo "Run \`apt-get update\`, or unpack the package into $PWD/$package." >&2
    exit 1
  fi
  # tar fails on a pattern that matches nothing, and some packages have no header.
  dpkg-deb --fsys-tarfile unpacking/*.deb | tar -t | grep -E '\.(cl|h)$|-doc/examples/.*\.py$' >unpacking/names
  dpkg-deb --fsys-tarfile unpacking/*.deb | tar -x -C unpacking/files -T "$PWD/unpacking/names"
  mv unpacking/files "$package"
  rm -r unpacking
done
