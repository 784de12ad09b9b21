# shellcheck shell=bash

# sources PATTERN...: the files that git has or would add, for `xargs -0`. Less those that have been deleted since.
sources() {
  local file
  git ls-files --cached --others --exclude-standard -z -- "$@" | while IFS= read -rd '' file; do
    [[ ! -e $file ]] || printf '%s\0' "$file"
  done
}
