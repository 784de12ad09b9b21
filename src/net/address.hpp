#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <netinet/in.h>

namespace semel::net {

/// A host name or IP address (IPv6 without brackets), and a port.
struct HostPort {
  std::string host;
  uint16_t port = 0;

  [[nodiscard]] std::string text() const;
  bool operator==(const HostPort&) const = default;
};

/// An IPv4 or IPv6 socket address.
class Address {
 public:
  Address() = default;
  Address(const sockaddr* address, socklen_t size);

  /// The address of a socket's own end, or of its other end.
  static Address local(int fd);
  static Address peer(int fd);

  [[nodiscard]] const sockaddr* data() const { return reinterpret_cast<const sockaddr*>(&storage_); }
  [[nodiscard]] socklen_t size() const { return family() == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6); }
  [[nodiscard]] int family() const { return storage_.sin6_family; }

  /// The IP address as IPv6, with IPv4 mapped into it.
  [[nodiscard]] in6_addr ip() const;
  [[nodiscard]] HostPort host_port() const;

  bool operator==(const Address& other) const { return host_port() == other.host_port(); }

 private:
  sockaddr_in6 storage_{};
};

/// A range of addresses, such as 10.0.0.0/8, or a single one.
class Subnet {
 public:
  static std::optional<Subnet> parse(std::string_view text);
  [[nodiscard]] bool contains(const Address& address) const;

 private:
  in6_addr base_{};
  unsigned prefix_bits_ = 0;
};

struct Lookup {
  std::vector<Address> addresses;
  std::string error;
};

/// Resolves a name. Blocks.
Lookup look_up(const HostPort& name);

bool is_ip_address(const std::string& host);

}  // namespace semel::net
