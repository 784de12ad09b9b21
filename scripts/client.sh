#!/usr/bin/env bash
# The TypeScript client, the console and the recipes: `build`, `lint`, `format`, `test` or `test --all`.
# ./dev has built the programs.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
source scripts/packages.sh
source scripts/sources.sh

client=clients/typescript
tools=$client/node_modules/.bin

# Installs a folder's locked npm packages, unless it has them already.
need_modules() {
  command -v npm >/dev/null || need_packages npm
  local installed=$1/node_modules/.installed
  cmp -s "$1/package-lock.json" "$installed" && return
  echo "Installing the npm packages of $1" >&2
  (cd "$1" && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error >&2)
  cp "$1/package-lock.json" "$installed"
}

prettier() {
  sources "$client/*.ts" "$client/*.js" 'examples/*.js' 'bench/*.js' 'tests/k6/*.js' \
    'console/*.js' 'console/*.css' 'console/*.html' |
    xargs -0 "$tools/prettier" --config "$client/.prettierrc.json" --log-level warn "$1"
}

test_client() { (cd "$client" && npm test --silent -- --reporter=dot); }

need_modules "$client"
case $* in
  build) (cd "$client" && npm run build --silent) ;;
  format) prettier --write ;;
  lint)
    prettier --check
    for project in "$client" console console/test; do
      "$tools/tsc" --project "$project"
    done
    sources '*.ts' '*.js' | xargs -0 "$tools/eslint" --config "$client/eslint.config.js" --max-warnings 0
    ;;
  test) test_client ;;
  "test --all")
    command -v "${CHROMIUM:-chromium}" >/dev/null || need_packages chromium
    command -v mvn >/dev/null || need_packages maven
    command -v javac >/dev/null || need_packages default-jdk-headless
    need_packages "${recipe_packages[@]}"
    need_modules examples/recipes
    CHROMIUM=$(command -v "${CHROMIUM:-chromium}") || echo "Skipping the browser tests: no Chromium. CHROMIUM names it." >&2
    export CHROMIUM
    test_client
    [[ -z $CHROMIUM ]] || "$tools/vitest" run --root console --reporter=dot
    /usr/bin/python3 -m pytest --numprocesses 2 tests/recipes
    ;;
  *)
    echo "usage: scripts/client.sh build | lint | format | test [--all]" >&2
    exit 2
    ;;
esac
