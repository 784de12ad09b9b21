#!/bin/sh
# Runs semel, but never on the default store: that is inside the container, and its keys would run again in the next.
set -eu

needs_store() {
  case ${1:-} in serve | worker) ;; *) return 1 ;; esac
  for word; do
    case $word in --store | --store=* | -h | --help) return 1 ;; esac
  done
  [ -z "${SEMEL_STORE:-}" ]
}

if needs_store "$@"; then
  echo "semel: in a container, name the store with SEMEL_STORE or --store, also if a settings file has one." >&2
  echo "Give postgres://... or redis://..., or a directory on a volume, such as /var/lib/semel/store." >&2
  exit 2
fi
exec semel "$@"
