// Where keys are kept. Each function that opens a store is in the CMake component of that name.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>

#include "semel/event.hpp"

namespace semel {

namespace library {
class Engine;
}

enum class Severity : std::uint8_t { info, warning, error };

/// Writes warnings and errors to standard error.
void log_to_stderr(Severity severity, std::string_view message);

struct StoreOptions {
  /// The gateway's `namespace`, which keeps users of one store apart.
  std::string space = "semel";
  /// The gateway's `store_timeout`.
  std::chrono::milliseconds timeout = std::chrono::seconds(2);
  /// How long closing waits for results that the store has not yet taken.
  std::chrono::milliseconds drain_timeout = std::chrono::seconds(25);
  /// Is called on the thread of the request, with no lock held. What it throws is logged, and changes nothing.
  std::function<void(const Event&)> on_event{};
  /// Is told, from any thread, when the store runs into trouble and when that ends. It must not block or use Semel.
  std::function<void(Severity, std::string_view)> on_log = log_to_stderr;
};

/// The store cannot be used, or did not answer.
class StoreError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An operation that may or may not have been carried out.
struct Doubt {
  /// As `semel keys` shows it.
  std::string id;
  /// What the handler was given.
  std::string attempt;
  std::string key;
  std::string method;
  std::string path;
  std::chrono::system_clock::time_point started_at;
  /// The handler's status, or 0 if it gave none.
  int status = 0;
};

/// An open store, with one thread of its own. Copies share it, and any thread may use them. It closes once the last
/// copy, guard and ticket are gone.
class Store {
 public:
  explicit Store(std::shared_ptr<library::Engine> engine) : engine_(std::move(engine)) {}

  /// Visits each doubt in the namespace at least once, in no set order. Throws `StoreError`.
  void for_each_doubt(const std::function<void(const Doubt&)>& visit) const;

 private:
  friend class Guard;

  std::shared_ptr<library::Engine> engine_;
};

// These throw `std::invalid_argument` for a bad URL or option, and `StoreError` for a store that is unfit for use. A
// server that is merely out of reach is connected to in the background.

/// It lasts as long as the process, so a restart forgets every key.
Store memory_store(StoreOptions options = {});
/// A directory, which one process can use at a time.
Store embedded_store(const std::string& directory, StoreOptions options = {});
/// `redis://`, `rediss://`, `redis+sentinel://` or `redis+cluster://`.
Store redis_store(const std::string& url, StoreOptions options = {});
Store postgres_store(const std::string& url, StoreOptions options = {});

}  // namespace semel
