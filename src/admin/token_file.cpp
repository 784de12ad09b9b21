#include "admin/token_file.hpp"

#include <climits>
#include <stdexcept>

#include <fcntl.h>
#include <fmt/core.h>
#include <ifaddrs.h>
#include <openssl/rand.h>
#include <pwd.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "admin/private_directory.hpp"
#include "base/packing.hpp"
#include "base/text.hpp"

namespace semel::admin {
namespace {

namespace fs = std::filesystem;

constexpr size_t kTokenBytes = 32;
constexpr const char* kUnderHome = ".local/state/semel";

struct Place {
  fs::path base;
  fs::path inner;
};

/// Only `home` depends on the environment, as a service's is seldom that of its user's shell. A container whose root
/// is read-only still has /dev/shm.
std::vector<Place> places(const std::string& home) {
  const std::string own = fmt::format("semel-{}", geteuid());
  return {{home, kUnderHome}, {"/tmp", own}, {"/dev/shm", own}};
}

/// It names the machine too, since several may share a home.
std::string file_name(const net::HostPort& address) {
  std::array<char, HOST_NAME_MAX + 1> machine{};
  gethostname(machine.data(), machine.size() - 1);
  return fmt::format("{}-{}-{}.token", machine.data(), address.host, address.port);
}

std::string new_token() {
  Bytes<kTokenBytes> bytes{};
  if (RAND_bytes(reinterpret_cast<unsigned char*>(bytes.data()), bytes.size()) != 1) {
    throw std::runtime_error("the system gives no random numbers");
  }
  return to_hex(as_text(bytes));
}

std::vector<net::HostPort> addresses_of(int listener) {
  const net::HostPort bound = net::Address::local(listener).host_port();
  int only_ipv6 = 1;
  socklen_t size = sizeof only_ipv6;
  if (bound.host == "::") getsockopt(listener, IPPROTO_IPV6, IPV6_V6ONLY, &only_ipv6, &size);
  if (only_ipv6 != 0) return {bound};
  return {bound, {"0.0.0.0", bound.port}};
}

bool is_of_this_machine(const std::string& ip) {
  bool found = ip.starts_with("127.");
  ifaddrs* all = nullptr;
  if (getifaddrs(&all) != 0) return found;
  for (const ifaddrs* each = all; each != nullptr; each = each->ifa_next) {
    const int family = each->ifa_addr == nullptr ? AF_UNSPEC : each->ifa_addr->sa_family;
    if (family != AF_INET && family != AF_INET6) continue;
    const net::Address own(each->ifa_addr, family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6));
    found = found || own.host_port().host == ip;
  }
  freeifaddrs(all);
  return found;
}

/// A file that nobody has locked was left by a gateway that was killed.
std::optional<std::string> read_if_locked(const fs::path& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_CLOEXEC));
  if (!file || flock(file.get(), LOCK_SH | LOCK_NB) == 0 || errno != EWOULDBLOCK) return std::nullopt;
  std::string token(2 * kTokenBytes, '\0');
  if (read(file.get(), token.data(), token.size()) != std::ssize(token)) return std::nullopt;
  return token;
}

std::optional<std::string> read_token(const net::HostPort& address, const std::string& home) {
  std::vector<Place> candidates = places(home);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): a command has one thread
  if (const passwd* user = getpwuid(geteuid())) candidates.push_back({user->pw_dir, kUnderHome});
  for (const Place& place : candidates) {
    const std::optional<fs::path> directory = private_directory(place.base, place.inner, false);
    if (!directory) continue;
    if (std::optional<std::string> token = read_if_locked(*directory / file_name(address))) return token;
  }
  return std::nullopt;
}

}  // namespace

TokenFile::TokenFile(int listener, const std::string& home) : token_(new_token()) {
  for (const Place& place : places(home)) {
    const std::optional<fs::path> directory = private_directory(place.base, place.inner, true);
    const auto write_for = [&](const net::HostPort& address) { return write(*directory / file_name(address)); };
    if (directory && std::ranges::all_of(addresses_of(listener), write_for)) return;
    remove();
  }
}

bool TokenFile::write(const fs::path& path) {
  unlink(path.c_str());
  FileDescriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!file) return false;
  const std::string line = token_ + '\n';
  const bool ready =
      flock(file.get(), LOCK_EX) == 0 && ::write(file.get(), line.data(), line.size()) == std::ssize(line);
  files_.push_back({path, std::move(file)});
  return ready;
}

void TokenFile::remove() {
  for (const Locked& each : files_) unlink(each.path.c_str());
  files_.clear();
}

std::optional<Access> find_token_file(const net::HostPort& address, const std::string& home) {
  for (const net::Address& each : net::look_up(address).addresses) {
    net::HostPort server = each.host_port();
    const bool ipv6 = server.host.find(':') != std::string::npos;
    const net::HostPort any{ipv6 ? "::" : "0.0.0.0", server.port};
    if (server == any) server.host = ipv6 ? "::1" : "127.0.0.1";
    std::optional<std::string> token = read_token(server, home);
    if (!token && is_of_this_machine(server.host)) token = read_token(any, home);
    if (token) return Access{server, *token};
  }
  return std::nullopt;
}

}  // namespace semel::admin
