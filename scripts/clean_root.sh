#!/usr/bin/env bash
# Tries Semel in a new Debian 12 root, which is deleted afterwards. Needs root.
#   clean_root.sh package DEB API   installs the package, guards a request to that sample API, and purges it
#   clean_root.sh readme GIT_URL    clones the repository, and runs the README's commands as a user who has sudo
set -euo pipefail
self=$(realpath "${BASH_SOURCE[0]}")

say() { echo "clean root: $*" >&2; }

fail() {
  say "FAILED: $*"
  exit 1
}

# inside USER COMMAND...: of this machine's variables, only those that lead to its proxies and registries go along.
inside() {
  local name variables=(PATH=/usr/sbin:/usr/bin:/sbin:/bin LANG=C.UTF-8 DEBIAN_FRONTEND=noninteractive)
  for name in http_proxy https_proxy no_proxy PIP_INDEX_URL npm_config_registry; do
    [[ -z ${!name:-} ]] || variables+=("$name=${!name}")
  done
  variables+=({PIP_CERT,NODE_EXTRA_CA_CERTS}"=/etc/ssl/certs/ca-certificates.crt")
  env --ignore-environment "${variables[@]}" chroot "$root" runuser --user "$1" -- "${@:2}"
}

apt_get() { inside root apt-get -qq --no-install-recommends "$@" >/dev/null; }

# This machine's sources for Debian 12, or else Debian's default.
debian_sources() {
  # shellcheck disable=SC2016
  apt-get indextargets --format 'deb $(REPO_URI) $(CODENAME) main' 'Origin: Debian' 'Identifier: Packages' |
    sort -u | grep -E ' bookworm(-updates|-security)? ' || echo 'deb http://deb.debian.org/debian bookworm main'
}

make_root() {
  local sources mirror
  sources=$(debian_sources)
  mirror=$(awk '$3 == "bookworm" { print $2; exit }' <<<"$sources")
  say "making $root"
  debootstrap --variant=minbase bookworm "$root" "$mirror" >"$root.log" || fail "$(tail "$root.log")"
  echo "$sources" >"$root/etc/apt/sources.list"
  apt-config dump | grep -iE '^Acquire::(https?::Proxy|Check-)' >"$root/etc/apt/apt.conf.d/90host" || true
  cp /etc/hosts "$root/etc/hosts"
  [[ ! -d /usr/local/share/ca-certificates ]] || cp -rL /usr/local/share/ca-certificates "$root/usr/local/share/"
  [[ $sources != *https:* ]] || inside root update-ca-certificates >/dev/null
  # The servers that the tests install must not start, and take this machine's ports.
  printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$root/usr/sbin/policy-rc.d"
  # None is a bind mount, so nothing of this machine can be deleted through them.
  mount -t proc proc "$root/proc"
  mount -t sysfs -o ro sysfs "$root/sys"
  mount -t tmpfs tmpfs "$root/dev/shm"
  mount -t devpts -o newinstance,ptmxmode=666 devpts "$root/dev/pts"
  apt_get update
}

await() { curl --silent --fail --output /dev/null --retry 30 --retry-delay 1 --retry-connrefused "$1"; }

pay() {
  curl --silent --fail --write-out ' %header{x-idempotency-cache-status}' --header 'Idempotency-Key: order-42' \
    --json '{"amount": 5000}' http://127.0.0.1:8080/payments
}

# guard API: starts the unit's own command, pays, and stops it. Prints the answer, and MISS or HIT.
guard() {
  local command
  read -ra command < <(sed -n 's/^ExecStart=//p' "$root/lib/systemd/system/semel.service")
  ip link set lo up
  "$1" >&2 &
  inside semel sh -c 'echo $$ >/tmp/semel.pid && exec "$@"' sh "${command[@]}" >&2 &
  await http://127.0.0.1:3000/wallet
  await http://127.0.0.1:8081/readyz
  pay
  echo
  pay
  [[ $(inside semel semel keys list) == *order-42* ]] || fail "the service's user cannot list its keys"
  kill -TERM "$(<"$root/tmp/semel.pid")"
  wait $! || fail "the gateway did not stop cleanly"
}

# The sample settings have fixed ports, so this gets a network of its own.
install_and_guard() {
  apt_get install /tmp/semel.deb
  [[ ! -L $root/etc/systemd/system/multi-user.target.wants/semel.service ]] || fail "the service was enabled"
  sed -i 's/^# upstream/upstream/' "$root/etc/semel/semel.toml"
  answers=$(unshare --net --pid --fork "$self" --within "$root" guard "$1")
}

try_package() {
  local answers payment
  make_root
  cp "$1" "$root/tmp/semel.deb"
  install_and_guard "$2"
  payment=${answers%% MISS*}
  [[ $answers == "$payment MISS"$'\n'"$payment HIT" ]] || fail "expected a MISS and the same as a HIT: $answers"
  apt_get purge semel
  [[ ! -e $root/usr/bin/semel && ! -e $root/etc/semel ]] || fail "the purge left files"
  install_and_guard "$2"
  [[ $answers == "$payment HIT"$'\n'"$payment HIT" ]] || fail "the key did not outlive the purge: $answers"
  say "passed: the payment ran once, and was replayed, also after a purge and a new install"
}

try_readme() {
  make_root
  apt_get install git sudo ca-certificates
  inside root useradd --create-home reader
  echo 'reader ALL=(ALL) NOPASSWD: ALL' >"$root/etc/sudoers.d/reader"
  git clone --quiet --bare --no-local "$1" "$root/srv/semel.git"
  inside root chown -R reader: /srv/semel.git
  inside reader sh -exc 'cd && git clone file:///srv/semel.git && cd semel && ./dev demo && ./dev test'
  say "passed: ./dev demo and ./dev test"
}

case ${1:-}/$# in
  package/3 | readme/2) ;;
  --within/*)
    root=$2
    "${@:3}"
    exit
    ;;
  *)
    echo "usage: scripts/clean_root.sh package DEB API | readme GIT_URL" >&2
    exit 2
    ;;
esac

# Every mount and process is in these namespaces, and ends with them. From out here the root is a plain directory.
work=$(mktemp --directory /var/tmp/semel-root.XXXXXX)
unshare --mount --propagation private --pid --kill-child --mount-proc "$self" --within "$work/root" "try_$1" "${@:2}" &
trap 'kill -KILL $! 2>/dev/null && sleep 1; rm -rf --one-file-system "$work"' EXIT
wait $!
