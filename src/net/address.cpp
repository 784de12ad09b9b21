#include "net/address.hpp"

#include <cstring>

#include <arpa/inet.h>
#include <fmt/core.h>
#include <netdb.h>

#include "base/text.hpp"

namespace semel::net {
namespace {

constexpr size_t kMappedPrefixBytes = 12;

in6_addr map_ipv4(in_addr ipv4) {
  in6_addr mapped{};
  mapped.s6_addr[10] = mapped.s6_addr[11] = 0xff;
  std::memcpy(&mapped.s6_addr[kMappedPrefixBytes], &ipv4, sizeof ipv4);
  return mapped;
}

std::optional<in6_addr> parse_ip(const std::string& text) {
  if (in_addr ipv4{}; inet_pton(AF_INET, text.c_str(), &ipv4) == 1) return map_ipv4(ipv4);
  if (in6_addr ipv6{}; inet_pton(AF_INET6, text.c_str(), &ipv6) == 1) return ipv6;
  return std::nullopt;
}

Address socket_name(int fd, decltype(getsockname) get) {
  sockaddr_in6 name{};
  socklen_t size = sizeof name;
  get(fd, reinterpret_cast<sockaddr*>(&name), &size);
  return {reinterpret_cast<sockaddr*>(&name), size};
}

}  // namespace

std::string HostPort::text() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port) : fmt::format("[{}]:{}", host, port);
}

Address::Address(const sockaddr* address, socklen_t size) {
  std::memcpy(&storage_, address, std::min<size_t>(size, sizeof storage_));
}

Address Address::local(int fd) { return socket_name(fd, getsockname); }
Address Address::peer(int fd) { return socket_name(fd, getpeername); }

in6_addr Address::ip() const {
  if (family() != AF_INET) return storage_.sin6_addr;
  sockaddr_in ipv4{};
  std::memcpy(&ipv4, &storage_, sizeof ipv4);
  return map_ipv4(ipv4.sin_addr);
}

HostPort Address::host_port() const {
  const in6_addr address = ip();
  std::array<char, INET6_ADDRSTRLEN> text{};
  if (IN6_IS_ADDR_V4MAPPED(&address)) {
    inet_ntop(AF_INET, &address.s6_addr[kMappedPrefixBytes], text.data(), text.size());
  } else {
    inet_ntop(AF_INET6, &address, text.data(), text.size());
  }
  return {text.data(), ntohs(storage_.sin6_port)};  // Both families keep the port in the same place.
}

std::optional<Subnet> Subnet::parse(std::string_view text) {
  const bool has_prefix = text.find('/') != std::string_view::npos;
  const std::string host(cut(text, '/'));
  const std::optional<in6_addr> base = parse_ip(host);
  if (!base) return std::nullopt;

  const unsigned width = host.find(':') == std::string::npos ? 32 : 128;
  const std::optional<unsigned> bits = has_prefix ? parse_number<unsigned>(text) : width;
  if (!bits || *bits > width) return std::nullopt;
  Subnet subnet;
  subnet.base_ = *base;
  subnet.prefix_bits_ = 128 - width + *bits;
  return subnet;
}

bool Subnet::contains(const Address& address) const {
  const in6_addr ip = address.ip();
  const unsigned whole_bytes = prefix_bits_ / 8;
  const unsigned more_bits = prefix_bits_ % 8;
  return std::memcmp(&ip, &base_, whole_bytes) == 0 &&
         (more_bits == 0 || (ip.s6_addr[whole_bytes] ^ base_.s6_addr[whole_bytes]) >> (8 - more_bits) == 0);
}

Lookup look_up(const HostPort& name) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(name.host.c_str(), std::to_string(name.port).c_str(), &hints, &found)) {
    return {{}, fmt::format("cannot resolve {}: {}", name.host, gai_strerror(error))};
  }
  Lookup lookup;
  for (const addrinfo* each = found; each != nullptr; each = each->ai_next) {
    lookup.addresses.emplace_back(each->ai_addr, each->ai_addrlen);
  }
  freeaddrinfo(found);
  return lookup;
}

bool is_ip_address(const std::string& host) { return parse_ip(host).has_value(); }

}  // namespace semel::net
