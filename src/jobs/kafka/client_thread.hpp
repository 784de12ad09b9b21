#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "net/doorbell.hpp"
#include "net/wait.hpp"

namespace semel::jobs::kafka {

/// All that a client's thread shares with the loop.
class Mailbox : Pinned {
 public:
  explicit Mailbox(net::Doorbell& bell) : bell_(&bell) {}

  /// Has the loop run `work`, unless the thread's owner is gone by then.
  void post(std::function<void()> work);

  [[nodiscard]] bool stopping() const;

  /// Waits for acknowledgements or the end, for at most this long.
  std::vector<uint64_t> take_acknowledged(Duration patience);

 private:
  friend class ClientThread;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  net::Doorbell* bell_;
  std::vector<std::function<void()>> posted_;
  std::vector<uint64_t> acknowledged_;
  bool stopping_ = false;
  bool ended_ = false;
};

/// A thread for the calls of librdkafka that block. Its work must own all that it uses, apart from what it posts: some
/// of those calls cannot be interrupted, so it may be left behind when the process ends.
class ClientThread : Pinned {
 public:
  explicit ClientThread(std::function<void(Mailbox&)> work);
  /// For the end of the process only. It waits for a second at most.
  ~ClientThread();

  void acknowledge(uint64_t tag);
  void stop();

 private:
  void run_posted();

  net::Doorbell bell_{[this] { run_posted(); }};
  std::shared_ptr<Mailbox> mailbox_ = std::make_shared<Mailbox>(bell_);
  std::thread thread_;
};

}  // namespace semel::jobs::kafka
