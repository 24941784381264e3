#!/usr/bin/env bash
# Installs what is missing to build and run Wavelens and, given `test`, to test it too.
set -euo pipefail
cd "$(dirname "$0")/.."
data=${XDG_DATA_HOME:-$HOME/.local/share}/wavelens
conda=$(command -v micromamba mamba conda | head -1 || true)
purpose=${1:-use}

fail() {
  echo "$1" >&2
  exit 1
}

# The product works without a compiler, and its tests do not.
lacking() {
  if [ "$purpose" = test ]; then fail "$1"; else echo "$1" >&2; fi
}

has() { command -v "$1" >/dev/null; }

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Fails if this is not Debian or its kin, or if it does not have one of the packages.
from_debian() {
  has apt-get || return 1
  local missing=()
  for package in "$@"; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  [ ${#missing[@]} = 0 ] && return
  echo "Installing with apt, if it has them: ${missing[*]}"
  as_root apt-get update -qq &&
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
      "${missing[@]}" >/dev/null
}

from_conda() {
  local prefix=$1
  shift
  [ -e "$prefix/.complete" ] && return
  [ -n "$conda" ] || return 1
  echo "Installing from conda-forge into $prefix: $*"
  "$conda" create --yes --quiet --prefix "$prefix" --override-channels -c conda-forge "$@" >/dev/null &&
    touch "$prefix/.complete"
}

has cargo || fail "Install Rust 1.95 or later first, with rustup."
has cc || from_debian build-essential

[ -e "$data/llvm/.complete" ] ||
  from_debian clang-22 llvm-22-dev clang-format-22 libclc-22 ||
  from_conda "$data/llvm" clang=22 llvmdev=22 clang-tools=22 ||
  lacking "Neither apt nor a conda client gave LLVM 22, so there will be no figures or ISA."

# conda-forge's are newer than Debian's. Only the bitcode is wanted.
from_conda "$data/device-libs" --no-deps rocm-device-libs || from_debian rocm-device-libs ||
  lacking "Neither apt nor a conda client gave rocm-device-libs; \`wavelens doctor\` says what is in use."

[ "$purpose" = test ] || exit 0

debian_tools=(clang-15 clang-19 rocm-device-libs libclang-22-dev clangd-22 lua-check chromium fonts-dejavu-core git)
# Hosts to capture, and a real driver to pass their calls on to.
debian_tools+=(hashcat darktable libclblast-dev python3-pyopencl clinfo ocl-icd-opencl-dev pocl-opencl-icd)
# The oracle of the dry run.
debian_tools+=(oclgrind)
from_debian "${debian_tools[@]}" || fail "The tests need these packages of Debian's: ${debian_tools[*]}"
conda_tools=(nvim code-server stylua tree-sitter-cli 'nodejs>=22')
from_conda "$PWD/.tools/editors" "${conda_tools[@]}" ||
  fail "The tests need micromamba, mamba or conda, to install from conda-forge: ${conda_tools[*]}"
from_conda "$PWD/.tools/comgr" rocm-comgr=6.3.3 || fail "The tests need conda-forge's rocm-comgr 6.3.3."
scripts/corpus.sh

PATH=$PWD/.tools/editors/bin:$PATH
has npm || from_debian npm
if [ package-lock.json -nt node_modules/.package-lock.json ]; then
  echo "Installing the packages of package-lock.json into node_modules."
  npm ci --no-audit --no-fund --loglevel=error
fi
for component in rustfmt clippy; do
  cargo "${component#rust}" --version >/dev/null 2>&1 || rustup component add $component
done
