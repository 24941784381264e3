#!/usr/bin/env bash
# Runs each fuzz target for $1 seconds (900 by default) on a core of its own, seeded with our own files.
# $2 names only some targets.
set -euo pipefail
cd "$(dirname "$0")/.."
seconds=${1:-900}
host=$(rustc -vV | sed -n 's/^host: //p')
work=target/fuzz

# With --target, the build scripts are left uninstrumented.
RUSTFLAGS="--cfg fuzzing -Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=4 \
  -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table \
  -Cllvm-args=-sanitizer-coverage-trace-compares" \
  cargo build --quiet --release --manifest-path fuzz/Cargo.toml --target "$host" --target-dir $work

mkdir -p $work/{preprocessor,lowering,isa,configuration,dry_run,findings}
split -l 4 tests/data/hard_macros.cl $work/preprocessor/seed-
sed -E 's/^!?K\((.*)\)$/kernel void k(global int *i, global float *f) { \1 }/' tests/data/constructs.txt |
  split -l 1 - $work/lowering/seed-
split -l 1 fuzz/seeds/nested.txt $work/lowering/nested-
cp examples/*.cl $work/lowering
cp fuzz/seeds/*.s $work/isa
cp fuzz/seeds/*.toml $work/configuration
for source in tests/data/dry_run/*.cl; do
  # One seed for each kernel, without the metadata and attributes that would fill it.
  clang-22 -target amdgcn-amd-amdhsa -mcpu=gfx1100 -nogpulib -cl-std=CL2.0 -S -emit-llvm -O1 -o - \
    -Xclang -disable-llvm-passes -Xclang -disable-lifetime-markers -fno-strict-aliasing \
    -fno-discard-value-names "$source" | sed -E 's/, align [0-9]+| noundef| #[0-9]+.*[^{]$//g' |
    awk -v seed="$work/dry_run/$(basename "$source")" '
      /^[%@]/ { head = head $0 "\n" }
      /^define.*kern_imp/ { sub(/define [^@]*@/, "define amdgpu_kernel void @"); out = seed NR; printf "%s", head > out }
      out { print > out }
      /^}/ { out = "" }'
done

status=0
for target in ${2:-lowering preprocessor isa configuration dry_run}; do
  [ "$target" = dry_run ] && length=8192 || length=2048
  while [ "$(jobs -r | wc -l)" -ge "$(nproc)" ]; do wait -n || true; done
  "$work/$host/release/$target" "$work/$target" -max_total_time="$seconds" -max_len=$length -timeout=60 \
    -entropic=0 -artifact_prefix="$work/findings/$target-" >"$work/$target.log" 2>&1 &
done
wait
for target in ${2:-lowering preprocessor isa configuration dry_run}; do
  echo "$target: $(grep '^#[0-9]' "$work/$target.log" | tail -1)"
done
for finding in "$work"/findings/*-{crash,timeout,oom}-*; do
  [ -e "$finding" ] && echo "Finding: $finding" && status=1
done
exit $status
