#!/bin/sh
# Runs each Go fuzz target, or those whose names match $RUN, for $FUZZTIME (10s by default).
# Go keeps an input that fails in the package's testdata/fuzz, where make test then replays it.
set -eu
cd "$(dirname "$0")/.."

targets=$(grep -r --include='*_test.go' --exclude-dir=build -o '^func Fuzz[A-Za-z0-9_]*' . |
  sed 's|/[^/]*:func | |' | grep -E -e " .*(${RUN:-.})" | sort)
if [ -z "$targets" ]; then
  echo "no fuzz target matches RUN=${RUN:-}" >&2
  exit 2
fi

echo "$targets" | while read -r package target; do
  printf '%-22s %-24s ' "$package" "$target"
  if ! output=$(go test -run '^$' -fuzz "^$target\$" -fuzztime "${FUZZTIME:-10s}" -fuzzminimizetime 200x "$package" 2>&1); then
    printf 'FAILED\n%s\n' "$output"
    exit 1
  fi
  echo "$output" | sed -n 's/.*execs: \([0-9]*\).*/\1 inputs/p' | tail -n 1
done
