#!/usr/bin/env bash
# Runs each fuzz target for $1 seconds (900 by default) on a core of its own, seeded with our own files.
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

mkdir -p $work/{preprocessor,lowering,isa,configuration,findings}
split -l 4 tests/data/hard_macros.cl $work/preprocessor/seed-
sed -E 's/^!?K\((.*)\)$/kernel void k(global int *i, global float *f) { \1 }/' tests/data/constructs.txt |
  split -l 1 - $work/lowering/seed-
split -l 1 fuzz/seeds/nested.txt $work/lowering/nested-
cp examples/*.cl $work/lowering
cp fuzz/seeds/*.s $work/isa
cp fuzz/seeds/*.toml $work/configuration

status=0
for target in lowering preprocessor isa configuration; do
  while [ "$(jobs -r | wc -l)" -ge "$(nproc)" ]; do wait -n || true; done
  "$work/$host/release/$target" "$work/$target" -max_total_time="$seconds" -max_len=2048 -timeout=60 \
    -entropic=0 -artifact_prefix="$work/findings/$target-" >"$work/$target.log" 2>&1 &
done
wait
for target in preprocessor lowering isa configuration; do
  echo "$target: $(grep '^#[0-9]' "$work/$target.log" | tail -1)"
done
for finding in "$work"/findings/*-{crash,timeout,oom}-*; do
  [ -e "$finding" ] && echo "Finding: $finding" && status=1
done
exit $status
