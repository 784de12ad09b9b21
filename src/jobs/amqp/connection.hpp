#pragma once

#include "jobs/amqp/codec.hpp"
#include "net/stream.hpp"

namespace semel::jobs::amqp {

/// One connection with one channel. Any task may send, and one reads.
class Connection : Pinned {
 public:
  explicit Connection(FileDescriptor socket) : stream_(std::move(socket)) {}
  ~Connection();

  net::Stream& stream() { return stream_; }

  /// Call once it is connected. It breaks when the broker has been silent for two heartbeats.
  void start(Duration heartbeat);
  void limit_frames(size_t bytes) { codec_.limit_frames(bytes); }

  template <class Fields>
  void send(amqp_method_number_t method, Fields fields) {
    codec_.write_method(output_, method, &fields);
    queued_.notify();
  }

  /// To a queue, which must exist.
  void publish(std::string_view queue, const Message& message);

  /// The next frame that is no heartbeat; or none, once it is broken.
  net::Task<Frame> next(net::Deadline deadline = net::kNever);

  /// The next frame, which has to be this method; or none, and then it is broken.
  net::Task<Frame> expect(amqp_method_number_t method);

  /// The first reason counts.
  void close(Trouble why);
  [[nodiscard]] bool broken() const { return !failure_.cause.empty(); }
  [[nodiscard]] const Trouble& failure() const { return failure_; }

 private:
  net::Task<> send_all();
  net::Task<> read_more(net::Deadline deadline);
  void close_if_told(const Frame& frame);

  net::Stream stream_;
  Codec codec_;
  Buffer input_;
  Buffer output_;
  Duration heartbeat_{};
  Trouble failure_;
  net::Event queued_;
  net::Task<> sending_;
};

}  // namespace semel::jobs::amqp
