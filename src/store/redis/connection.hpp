#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "base/buffer.hpp"
#include "base/text.hpp"
#include "net/stream.hpp"

struct redisReader;
struct redisReply;

namespace semel::store::redis {

/// A reply, or a part of one. Whatever it is asked for and is not, it gives as empty or zero.
class Answer {
 public:
  /// No reply: the connection broke first.
  Answer() = default;
  explicit Answer(redisReply* owned);

  [[nodiscard]] bool lost() const { return !reply_; }
  [[nodiscard]] bool failed() const { return lost() || !error().empty(); }
  /// Printable, and so fit for a log.
  [[nodiscard]] std::string error() const;
  [[nodiscard]] std::string_view text() const;
  [[nodiscard]] int64_t number() const;
  [[nodiscard]] size_t size() const;
  Answer operator[](size_t index) const;

  /// In a list of names and values.
  [[nodiscard]] std::string_view field(std::string_view name) const;

 private:
  std::shared_ptr<const redisReply> reply_;
};

using Command = std::vector<std::string>;

/// One pipelined connection. Commands go out in the order in which they are given, with no wait for earlier replies.
class Connection : Pinned {
 public:
  explicit Connection(FileDescriptor socket);
  ~Connection();

  net::Stream& stream() { return stream_; }

  /// Call once it is connected. It breaks if a reply is owed and nothing moves for `patience`.
  void start(Duration patience);

  net::Task<Answer> ask(const Command& command, net::Deadline deadline = net::kNever);

  /// The same in steps, with no copy in between. Each of the `words` is the `parts` of one `add`.
  void begin(size_t words) { output_.append("*", Digits(words).view(), "\r\n"); }
  template <class... Parts>
  void add(const Parts&... parts) {
    output_.append("$", Digits((std::string_view(parts).size() + ...)).view(), "\r\n", parts..., "\r\n");
  }
  net::Task<Answer> finish(net::Deadline deadline = net::kNever);

  /// Why it broke; or empty.
  [[nodiscard]] std::string_view failure() const { return failure_; }
  net::Wait until_broken(net::Deadline deadline) { return broke_.wait_unless(!failure_.empty(), deadline); }
  void close(std::string_view why);

 private:
  struct Owed {
    Answer answer;
    net::Event arrived;
  };

  net::Task<> send_all();
  net::Task<> receive_all(Duration patience);
  void deliver(std::string_view bytes);

  net::Stream stream_;
  std::unique_ptr<redisReader, void (*)(redisReader*)> reader_;
  Buffer output_;
  std::deque<std::shared_ptr<Owed>> owed_;
  net::Deadline moved_at_;
  std::string_view failure_;
  net::Event queued_;
  net::Event broke_;
  net::Task<> sending_;
  net::Task<> receiving_;
};

inline constexpr std::string_view kSilent = "it did not answer in time";

}  // namespace semel::store::redis
