#include "net/stream.hpp"

#include <cerrno>
#include <system_error>

#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <poll.h>
#include <sys/socket.h>

namespace semel::net {
namespace {

using enum Transfer::State;

Transfer plain_transfer(ssize_t result) {
  if (result > 0) return {moved, static_cast<size_t>(result)};
  if (result == 0) return {closed};
  return {errno == EAGAIN ? would_block : failed};
}

}  // namespace

FileDescriptor open_socket(int family) {
  FileDescriptor socket(::socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  const int on = 1;
  if (socket) setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return socket;
}

Stream::Stream(FileDescriptor socket) : socket_(std::move(socket)), poller_(socket_.get()) {}

Stream::~Stream() { SSL_free(tls_); }

Task<std::string> Stream::connect(Address address, Deadline deadline) {
  int error = ::connect(socket_.get(), address.data(), address.size()) == 0 ? 0 : errno;
  if (error == EINPROGRESS) {
    error = ETIMEDOUT;
    socklen_t size = sizeof error;
    const bool in_time = co_await writable(deadline);
    if (in_time) getsockopt(socket_.get(), SOL_SOCKET, SO_ERROR, &error, &size);
  }
  if (error != 0) co_return std::generic_category().message(error);
  co_return "";
}

Task<std::string> Stream::accept_tls(const TlsContext& tls, Deadline deadline) {
  tls_ = SSL_new(tls.get());
  SSL_set_accept_state(tls_);
  return handshake(deadline);
}

Task<std::string> Stream::connect_tls(const TlsContext& tls, const std::string& host, Deadline deadline) {
  tls_ = SSL_new(tls.get());
  SSL_set_connect_state(tls_);
  SSL_set_hostflags(tls_, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
  SSL_set1_host(tls_, host.c_str());  // Takes an IP address as one.
  if (!is_ip_address(host)) SSL_set_tlsext_host_name(tls_, host.c_str());
  return handshake(deadline);
}

Task<std::string> Stream::handshake(Deadline deadline) {
  SSL_set_fd(tls_, socket_.get());
  while (true) {
    const int result = SSL_do_handshake(tls_);
    if (result == 1) {
      poller_.mark_readable();  // OpenSSL may have read past the handshake.
      co_return "";
    }
    const int need = SSL_get_error(tls_, result);
    bool in_time = false;
    if (need == SSL_ERROR_WANT_READ) {
      poller_.forget_readable();
      in_time = co_await poller_.readable(deadline);
    } else if (need == SSL_ERROR_WANT_WRITE) {
      in_time = co_await poller_.writable(deadline);
    } else {
      std::string cause = take_tls_error();
      const long verdict = SSL_get_verify_result(tls_);
      if (verdict != X509_V_OK) cause.append(": ").append(X509_verify_cert_error_string(verdict));
      co_return "TLS failed: " + cause;
    }
    if (!in_time) co_return "the TLS handshake timed out";
  }
}

Wait Stream::readable(Deadline deadline) {
  if (read_must_write_) return poller_.writable(deadline);
  return poller_.readable(deadline);
}

Transfer Stream::read(std::span<char> into) {
  if (aborted_) return {failed};
  poller_.forget_readable();
  if (tls_ == nullptr) return plain_transfer(::recv(socket_.get(), into.data(), into.size(), 0));

  size_t bytes = 0;
  const int result = SSL_read_ex(tls_, into.data(), into.size(), &bytes);
  read_must_write_ = result != 1 && SSL_get_error(tls_, result) == SSL_ERROR_WANT_WRITE;
  // The kernel knows nothing of what OpenSSL has read ahead.
  if (result == 1 && SSL_has_pending(tls_) == 1) poller_.mark_readable();
  return tls_transfer(result, bytes);
}

Transfer Stream::write(std::string_view bytes) {
  if (aborted_) return {failed};
  if (tls_ == nullptr) {
    const Transfer transfer = plain_transfer(::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL));
    plain_bytes_accepted_ += transfer.bytes;
    return transfer;
  }
  size_t written = 0;
  const int result = SSL_write_ex(tls_, bytes.data(), bytes.size(), &written);
  return tls_transfer(result, written);
}

Transfer Stream::tls_transfer(int result, size_t bytes) {
  if (result == 1) return {moved, bytes};
  const int error = SSL_get_error(tls_, result);
  if (error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE) return {would_block};
  ERR_clear_error();  // A stale error would be blamed on the thread's next connection.
  // An end without a closure alert may be anyone's doing (RFC 9112, 9.8).
  return {error == SSL_ERROR_ZERO_RETURN ? closed : failed};
}

uint64_t Stream::bytes_accepted() const {
  return tls_ == nullptr ? plain_bytes_accepted_ : BIO_number_written(SSL_get_wbio(tls_));
}

bool Stream::peer_closed() const {
  pollfd query{.fd = socket_.get(), .events = POLLRDHUP, .revents = 0};
  return ::poll(&query, 1, 0) > 0;
}

void Stream::close_output() {
  if (aborted_) return;
  if (tls_ != nullptr && SSL_shutdown(tls_) < 0) ERR_clear_error();
  ::shutdown(socket_.get(), SHUT_WR);
}

void Stream::abort() {
  aborted_ = true;
  const linger reset{.l_onoff = 1, .l_linger = 0};
  setsockopt(socket_.get(), SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
  poller_.wake_all();
}

}  // namespace semel::net
