#pragma once

#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "net/loop.hpp"
#include "telemetry/log.hpp"

namespace semel::telemetry {

/// Items, one after the other.
struct Batch {
  std::string bytes{};
  size_t count = 0;
};

/// Takes batches to where they go. It lives on a spool's loop.
class Courier : Pinned {
 public:
  struct Failure {
    std::string cause;
    /// If so, it may get the same batch again, before any other.
    bool may_pass = true;
    Duration least_pause{};
  };

  virtual ~Courier() = default;
  virtual net::Task<std::optional<Failure>> carry(const Batch& batch) = 0;
};

/// A bounded queue, and a thread that empties it in order. Whoever adds to it never waits for the destination.
class Spool : Pinned {
 public:
  struct Options {
    /// For the log: what the items are, as in "spans", and where they go.
    std::string_view items;
    std::string destination;
    size_t max_items;
    size_t max_bytes;
    size_t batch_items;
    /// How long an item may wait for its batch to fill.
    Duration delay;
    /// For how long one batch is tried.
    Duration patience;
    /// How long the destructor waits for what is left.
    Duration last_chance;
  };

  struct Figures {
    size_t queued = 0;
    uint64_t delivered = 0;
    uint64_t dropped = 0;
  };

  Spool(Options options, Log& log, std::function<std::unique_ptr<Courier>()> make_courier);
  ~Spool();

  /// From any thread. A full queue drops the item, unless it is `essential`: those who add such must heed `overfull`.
  void add(std::string_view item, bool essential = false);

  /// Whether essential items have doubled the bound.
  [[nodiscard]] bool overfull() const;
  [[nodiscard]] Figures figures() const;

 private:
  net::Task<> work(Courier& courier);
  net::Task<> keep_delivering(Courier& courier);
  net::Task<bool> deliver(Courier& courier, const Batch& batch);
  net::Task<> keep_reporting_drops();
  void report_drops();
  /// Waits until a batch is full, is due, or is all that will come.
  net::Task<Batch> take();

  const Options options_;
  Log& log_;

  mutable std::mutex mutex_;
  std::deque<Batch> batches_;
  /// These count the batch that is on its way too.
  Figures figures_;
  size_t queued_bytes_ = 0;

  net::Loop* loop_ = nullptr;
  // These belong to that loop.
  net::Event changed_;
  net::Event close_asked_;
  net::Event emptied_;
  bool closing_ = false;
  bool failing_ = false;
  uint64_t reported_drops_ = 0;

  std::jthread thread_;
};

}  // namespace semel::telemetry
