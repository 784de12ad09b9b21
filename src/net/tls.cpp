#include "net/tls.hpp"

#include <stdexcept>
#include <system_error>

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

namespace semel::net {
namespace {

void require(int result, std::string_view what, std::string_view file) {
  if (result != 1) throw std::runtime_error(fmt::format("cannot use {} as {}: {}", file, what, take_tls_error()));
}

}  // namespace

TlsContext::TlsContext(ssl_ctx_st* context) : context_(context, SSL_CTX_free) {
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_mode(context,
                   SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER | SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_read_ahead(context, 1);
  // An encrypted key is an error, and not a prompt that blocks a server.
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return 0; });
}

TlsContext TlsContext::server(const std::string& certificate_file, const std::string& key_file) {
  TlsContext tls(SSL_CTX_new(TLS_server_method()));
  tls.use_certificate(certificate_file, key_file);
  return tls;
}

void TlsContext::use_certificate(const std::string& certificate_file, const std::string& key_file) {
  SSL_CTX* context = context_.get();
  require(SSL_CTX_use_certificate_chain_file(context, certificate_file.c_str()), "a PEM certificate", certificate_file);
  require(SSL_CTX_use_PrivateKey_file(context, key_file.c_str(), SSL_FILETYPE_PEM),
          "the certificate's unencrypted PEM key", key_file);
  require(SSL_CTX_check_private_key(context), "the certificate's key", key_file);
}

TlsContext TlsContext::client(const std::string& authority_file) {
  TlsContext tls(SSL_CTX_new(TLS_client_method()));
  SSL_CTX_set_verify(tls.get(), SSL_VERIFY_PEER, nullptr);
  if (authority_file.empty()) {
    SSL_CTX_set_default_verify_paths(tls.get());
  } else {
    require(SSL_CTX_load_verify_file(tls.get(), authority_file.c_str()), "PEM certificates", authority_file);
  }
  return tls;
}

std::string take_tls_error() {
  const unsigned long code = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) return std::generic_category().message(ERR_GET_REASON(code));
  const char* reason = ERR_reason_error_string(code);
  return reason != nullptr ? reason : "the connection was closed";
}

}  // namespace semel::net
