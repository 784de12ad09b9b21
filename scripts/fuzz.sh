#!/usr/bin/env bash
# Builds and runs the libFuzzer targets, one after another. ./dev has installed the tools and configured the preset.
set -euo pipefail

known=(tests/fuzz/seeds/*)
known=("${known[@]##*/}")
targets=()
minutes=10
while (($#)); do
  if [[ $1 == --minutes && ${2:-} =~ ^[1-9][0-9]*$ ]]; then
    minutes=$2
    shift
  elif [[ $1 =~ ^[a-z]+$ && -d tests/fuzz/seeds/$1 ]]; then
    targets+=("$1")
  else
    echo "usage: ./dev fuzz [TARGET]... [--minutes 10], with these targets: ${known[*]}" >&2
    exit 2
  fi
  shift
done
((${#targets[@]})) || targets=("${known[@]}")
cmake --build --preset fuzz --parallel "$(nproc)" --target "${targets[@]/#/fuzz-}" >&2

# Syncs to a disk, and reading the system's certificates, would take most of the time.
[[ -w /dev/shm ]] && export TMPDIR=/dev/shm
export SSL_CERT_FILE=/dev/null

for target in "${targets[@]}"; do
  work=build/fuzz/$target
  mkdir -p "$work/corpus"
  echo "Fuzzing $target for $minutes min. Its log is $work/log" >&2
  if ! "build/fuzz/fuzz-$target" "$work/corpus" "tests/fuzz/seeds/$target" -dict="tests/fuzz/words/$target.dict" \
    -max_total_time=$((60 * minutes)) -max_len=10000 -artifact_prefix="$work/" 2>"$work/log"; then
    tail -n 60 "$work/log" >&2
    echo "Repeat it with build/fuzz/fuzz-$target FILE. Once it is fixed, add FILE to tests/fuzz/seeds/$target." >&2
    exit 1
  fi
  echo "$target: no finding. $(tail -n 1 "$work/log")"
done
