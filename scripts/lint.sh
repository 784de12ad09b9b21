#!/usr/bin/env bash
# `lint` checks every source file, and `format` rewrites them. ./dev has installed the Debian tools.
set -euo pipefail
source scripts/sources.sh

# Debian 12 has no ruff, and its mypy is old.
tools=build/lint-tools
wanted=(ruff==0.17.8 mypy==2.5.0)
if [[ ! -f $tools/installed || $(<"$tools/installed") != "${wanted[*]}" ]]; then
  /usr/bin/python3 -m venv "$tools"
  "$tools/bin/pip" install --quiet "${wanted[@]}"
  echo "${wanted[*]}" >"$tools/installed"
fi

scripts/client.sh "$1"

if [[ $1 == format ]]; then
  sources '*.cpp' '*.hpp' | xargs -0 clang-format-19 -i
  exec "$tools/bin/ruff" format --quiet .
fi

sources '*.cpp' '*.hpp' | xargs -0 clang-format-19 --dry-run --Werror
sources '*.sh' dev .ci/run 'packaging/debian/p*' | xargs -0 shellcheck --external-sources
"$tools/bin/ruff" format --quiet --check .
"$tools/bin/ruff" check --quiet .
for folder in bench examples scripts; do
  "$tools/bin/mypy" --strict --no-error-summary --cache-dir build/mypy "$folder"/*.py
done
sources 'include/*pp' 'src/*pp' 'tests/*pp' 'bench/*pp' | xargs -0 /usr/bin/python3 scripts/check_sources.py
find build/lint -name 'unity_*.cxx' -print0 |
  xargs -0 -n 1 -P "$(nproc)" clang-tidy-19 -p build/lint --quiet --checks=-bugprone-suspicious-include 2>&1 |
  sed '/^[0-9]* warnings* generated\.$/d'
echo "lint: clean"
