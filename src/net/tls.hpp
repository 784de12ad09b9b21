#pragma once

#include <memory>
#include <string>

struct ssl_ctx_st;

namespace semel::net {

/// Certificates and protocol settings, shared by connections on any thread. Setting one up throws
/// `std::runtime_error` with a message that names the file and the cause.
class TlsContext {
 public:
  static TlsContext server(const std::string& certificate_file, const std::string& key_file);

  /// Always verifies. With no `authority_file` it trusts the system's authorities.
  static TlsContext client(const std::string& authority_file);

  /// Call before any connection uses it.
  void use_certificate(const std::string& certificate_file, const std::string& key_file);

  [[nodiscard]] ssl_ctx_st* get() const { return context_.get(); }

 private:
  explicit TlsContext(ssl_ctx_st* context);

  std::shared_ptr<ssl_ctx_st> context_;
};

/// The cause of this thread's latest TLS failure.
std::string take_tls_error();

}  // namespace semel::net
