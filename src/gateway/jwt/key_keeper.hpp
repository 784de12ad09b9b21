#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "gateway/jwt/settings.hpp"
#include "net/doorbell.hpp"

namespace semel::gateway::jwt {

inline constexpr Duration kMaxFetchTime = 5s;

/// Keeps the issuer's keys current for the whole process, so that the issuer sees one client however many loops there
/// are. It reads them on the loop that creates it.
class KeyKeeper : Pinned {
 public:
  /// For the log. `message` is fixed text, and `cause` is empty if all is well.
  using Report = std::function<void(std::string_view message, std::string_view place, std::string_view cause)>;

  struct State {
    /// Null if there are none.
    std::shared_ptr<const KeySet> keys;
    /// The number of the last reading that ended. They count from 1.
    uint64_t reading = 0;
    /// Why that one failed.
    std::string failure;
  };

  explicit KeyKeeper(Report report) : report_(std::move(report)) {}

  /// Reads the keys afresh, and goes on doing so. It does not wait for them. For the keeper's own loop only.
  void use(const std::optional<Settings>& settings);

  // Any thread may call the rest.

  [[nodiscard]] State state() const;

  /// Asks for a reading as soon as one is allowed. Returns the number of the first that begins after this call.
  uint64_t ask_for_reading();

  /// `bell` rings whenever the state has changed.
  void subscribe(net::Doorbell& bell);
  void unsubscribe(net::Doorbell& bell);

 private:
  net::Task<> keep_reading(Settings settings);
  void take(const http::Fetched& read, uint64_t reading, std::string_view place);
  void publish(State state);

  Report report_;
  std::optional<Settings> settings_;
  /// What the keys were made from.
  std::optional<std::string> text_;

  mutable std::mutex mutex_;
  State state_;
  std::vector<net::Doorbell*> subscribers_;

  std::atomic<uint64_t> begun_ = 0;
  std::atomic<uint64_t> wanted_ = 0;
  net::Event asked_;
  net::Doorbell bell_{[this] { asked_.notify(); }};
  net::Task<> reading_;
};

}  // namespace semel::gateway::jwt
