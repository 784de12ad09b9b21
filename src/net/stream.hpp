#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/file_descriptor.hpp"
#include "net/address.hpp"
#include "net/poller.hpp"
#include "net/task.hpp"
#include "net/tls.hpp"

struct ssl_st;

namespace semel::net {

/// What one read or write did.
struct Transfer {
  enum class State : uint8_t { moved, would_block, closed, failed };

  State state;
  size_t bytes = 0;
};

/// A TCP connection, with or without TLS. Reads and writes never block: wait for `readable` before a read, and for
/// `writable` after a write that would block. The process must ignore SIGPIPE.
class Stream : Pinned {
 public:
  explicit Stream(FileDescriptor socket);
  ~Stream();

  /// These three return why they failed, or nothing.
  Task<std::string> connect(Address address, Deadline deadline);
  Task<std::string> accept_tls(const TlsContext& tls, Deadline deadline);
  Task<std::string> connect_tls(const TlsContext& tls, const std::string& host, Deadline deadline);

  Wait readable(Deadline deadline);
  Wait writable(Deadline deadline) { return poller_.writable(deadline); }
  [[nodiscard]] bool known_readable() const { return poller_.known_readable(); }
  Transfer read(std::span<char> into);
  Transfer write(std::string_view bytes);

  /// How many bytes the kernel has accepted, those of a half-written TLS record included.
  [[nodiscard]] uint64_t bytes_accepted() const;

  /// Whether the other side has closed or reset the connection. Asks the kernel.
  [[nodiscard]] bool peer_closed() const;

  /// Sends the end of the stream. Reading goes on.
  void close_output();

  /// Makes all reads and writes end, and the other side see a reset instead of a clean end.
  void abort();

  /// Ends a wait for `readable`, so that its task can look at what else has changed.
  void interrupt_read() { poller_.mark_readable(); }

 private:
  Task<std::string> handshake(Deadline deadline);
  Transfer tls_transfer(int result, size_t bytes);

  FileDescriptor socket_;
  Poller poller_;
  ssl_st* tls_ = nullptr;
  bool read_must_write_ = false;
  bool aborted_ = false;
  uint64_t plain_bytes_accepted_ = 0;
};

/// A non-blocking TCP socket that sends without delay. Invalid on failure, with `errno` set.
FileDescriptor open_socket(int family);

}  // namespace semel::net
