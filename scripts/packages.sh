# shellcheck shell=bash disable=SC2034
# The Debian 12 packages behind each ./dev command, and how they are installed.

build_packages=(
  g++ cmake ninja-build ccache pkg-config
  libboost1.81-dev libboost-json1.81-dev libboost-url1.81-dev
  libuv1-dev libssl-dev librocksdb-dev libhiredis-dev libpq-dev libxxhash-dev libjemalloc-dev
  zlib1g-dev libbrotli-dev libzstd-dev libcjose-dev librabbitmq-dev librdkafka-dev
  libtomlplusplus-dev libcli11-dev libspdlog-dev prometheus-cpp-dev libfmt-dev libcpp-httplib-dev
)
test_packages=(
  libgtest-dev libgmock-dev python3-pytest python3-pytest-xdist python3-jwt python3-cryptography openssl
  python3-jsonschema openapi-specification
)
server_packages=(
  redis-server redis-sentinel postgresql pgbouncer prometheus libfaketime python3-redis python3-psycopg2
  rabbitmq-server python3-pika python3-confluent-kafka
)
deb_packages=(python3 dpkg-dev)
deb_test_packages=(lintian systemd man-db zsh fish python3-yaml)
clean_root_packages=(debootstrap git curl iproute2)
recipe_packages=(python3-django)
fuzz_packages=(clang-19 libclang-rt-19-dev llvm-19)
lint_packages=(git clang-format-19 clang-tidy-19 shellcheck python3-venv)
bench_packages=(python3 time wrk nginx-light libnginx-mod-http-lua lua-nginx-redis redis-server postgresql)

# Debian starts these when it installs them. The tests and the benchmark run servers of their own.
services=(redis-server redis-sentinel postgresql pgbouncer nginx prometheus rabbitmq-server epmd.socket epmd)

has_packages() {
  local states
  states=$(dpkg-query --show --showformat='${db:Status-Status}\n' "$@" 2>/dev/null) && ! grep -qvx installed <<<"$states"
}

has_service() { [[ -d /run/systemd/system ]] && systemctl cat "$1" &>/dev/null; }

need_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian, so nothing is installed. You need the equivalents of: $*" >&2
    return
  fi
  has_packages "$@" && return
  local package service missing=() absent=() as_root=()
  for package; do
    has_packages "$package" || missing+=("$package")
  done
  for service in "${services[@]}"; do
    has_service "$service" || absent+=("$service")
  done
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
  # A service that was here before is somebody's, and is left alone.
  for service in "${absent[@]}"; do
    if has_service "$service"; then
      "${as_root[@]}" systemctl disable --now --quiet "$service" >&2
    fi
  done
}
