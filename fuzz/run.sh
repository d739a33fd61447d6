#!/bin/sh
# Usage, from the checkout: run.sh SECONDS TARGET...
# Inputs gather in build/fuzz/TARGET, and one that fails is saved as build/fuzz/TARGET-crash-*.
set -eu
seconds=$1
shift
host=$(rustc --print host-tuple) target=${CARGO_TARGET_DIR:-target}

export CARGO_PROFILE_RELEASE_OPT_LEVEL=1 CARGO_PROFILE_RELEASE_OVERFLOW_CHECKS=true
# Naming the host keeps the instrumentation out of build scripts, and this build apart from the others.
RUSTFLAGS="-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=3 \
  -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table \
  -Cllvm-args=-sanitizer-coverage-trace-compares" \
  cargo build --manifest-path fuzz/Cargo.toml --release --locked --target "$host" --target-dir "$target"
.venv/bin/python fuzz/seeds.py build/fuzz

# With the limits this low, an allocation that fails is one that no limit guards.
export MVR_DATA_MAX_BATCH_BYTES=50000000 MVR_DATA_MAX_UNPACKED_BYTES=50000000 RAYON_NUM_THREADS=1
ulimit -d 3000000
for name; do
  "$target/$host/release/$name" "build/fuzz/$name" -artifact_prefix="build/fuzz/$name-" \
    -max_total_time="$seconds" -timeout=20
done
