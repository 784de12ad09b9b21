#!/usr/bin/env bash
# deb.sh PROGRAM FOLDER: makes the Debian package of a built program in that folder, and prints its path. Needs no root.
set -euo pipefail
umask 022
program=$(realpath "$1")
folder=$(realpath --canonicalize-missing "$2")
cd "$(dirname "${BASH_SOURCE[0]}")/.."

from=packaging/debian
version=$("$program" --version | cut -d ' ' -f 2)
architecture=$(dpkg --print-architecture)
# Debian's tools need the field. Whoever publishes the package sets these two variables.
maintainer="${DEBFULLNAME:-Local build} <${DEBEMAIL:-nobody@semel.invalid}>"
SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}
export SOURCE_DATE_EPOCH

work=$(mktemp --directory)
trap 'rm -rf "$work"' EXIT
root=$work/debian/semel

# put PATH: writes standard input there, compressed if the name says so.
put() {
  mkdir -p "$(dirname "$root/$1")"
  if [[ $1 == *.gz ]]; then gzip -9 --no-name; else cat; fi >"$root/$1"
}

add_program() {
  install -D "$program" "$root/usr/bin/semel"
  strip --remove-section=.comment --remove-section=.note "$root/usr/bin/semel"
  put etc/semel/semel.toml <$from/semel.toml
  put lib/systemd/system/semel.service <$from/semel.service
  python3 scripts/completions.py "$program" bash | put usr/share/bash-completion/completions/semel
  python3 scripts/completions.py "$program" zsh | put usr/share/zsh/vendor-completions/_semel
  python3 scripts/completions.py "$program" fish | put usr/share/fish/vendor_completions.d/semel.fish
}

# The package has no sources, so a link into them becomes their path.
# shellcheck disable=SC2016
unlink_sources() {
  sed --regexp-extended \
    -e 's|\[CHANGELOG.md\]\(\.\./CHANGELOG.md\)|[NEWS.gz](NEWS.gz)|g' \
    -e 's|\[`?([^]`]+)`?\]\(\.\./\1\)|`\1` in the sources|g' \
    -e 's|\[([^]]+)\]\(\.\./([^)]+)\)|\1 (`\2` in the sources)|g' "$@"
}

add_documents() {
  local docs=usr/share/doc/semel moment=(date --utc --date "@$SOURCE_DATE_EPOCH")
  python3 scripts/man_page.py "$program" "$version" "$("${moment[@]}" +%F)" | put usr/share/man/man1/semel.1.gz
  install -D --mode 644 --target-directory "$root/$docs" docs/*.* $from/copyright
  unlink_sources --in-place "$root/$docs"/*.md
  put $docs/NEWS.gz <CHANGELOG.md
  printf 'semel (%s) bookworm; urgency=medium\n\n  * NEWS.gz lists the changes.\n\n -- %s  %s\n' \
    "$version" "$maintainer" "$("${moment[@]}" --rfc-email)" | tee "$work/debian/changelog" | put $docs/changelog.gz
  put usr/share/lintian/overrides/semel <$from/lintian-overrides
}

add_control() {
  install -D --target-directory "$root/DEBIAN" $from/{postinst,prerm,postrm}
  echo /etc/semel/semel.toml | put DEBIAN/conffiles
  (cd "$root" && find lib usr -type f -print0 | sort -z | xargs -0 md5sum) | put DEBIAN/md5sums
  echo "Maintainer: $maintainer" | cat - $from/control >"$work/debian/control"
  (cd "$work" && dpkg-shlibdeps debian/semel/usr/bin/semel && dpkg-gencontrol -Pdebian/semel)
}

add_program
add_documents
add_control
deb=$folder/semel_${version}_$architecture.deb
mkdir -p "$folder"
dpkg-deb --root-owner-group --build "$root" "$deb" >/dev/null
echo "$deb"
