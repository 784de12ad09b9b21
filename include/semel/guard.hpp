#pragma once

#include <variant>

#include "semel/policy.hpp"
#include "semel/store.hpp"
#include "semel/ticket.hpp"

namespace semel {

/// Work that does not come by HTTP.
struct Message {
  /// Keeps the keys of different consumers apart, as a path does. Letters, digits and `-_.:`, such as a queue's name.
  std::string_view scope;
  /// Unless the policy finds it in the payload.
  std::string_view key{};
  std::string_view payload{};
  /// It decides how payloads are compared. One that does not parse is compared as bytes.
  std::string_view media_type = "application/json";
};

/// What a guarded function gives back: its value, or word that it did nothing.
using Returned = std::variant<std::string, Declined>;

struct Result {
  enum class Status : std::uint8_t {
    /// The function ran now.
    ran,
    /// It ran before.
    replayed,
    /// It ran before, and its value was too large or not to be kept.
    not_kept,
    /// It did nothing, and the key is free.
    declined,
    /// It is running elsewhere, or the store is in trouble.
    try_later,
    /// An earlier run may or may not have done the work.
    in_doubt,
    /// The key is missing or invalid, or was used for another payload. Trying again is useless.
    rejected,
  };

  Status status;
  /// What the function returned, now or before. For any other status, the reason.
  std::string value;
  /// For Semel's own refusals, the `code` that an HTTP caller would get.
  std::string_view code{};

  [[nodiscard]] bool done() const { return status <= Status::not_kept; }
};

/// A policy on a store. Copies are cheap, and any number of threads may use one at once.
class Guard {
 public:
  using Handler = std::function<Response(const std::string& attempt)>;
  using Function = std::function<Returned(const std::string& attempt)>;

  /// Throws `std::invalid_argument`, which names the member of the policy that is wrong.
  Guard(const Store& store, const Policy& policy = {});

  /// Runs the handler unless it has run for this key, and returns what to send. Throws what the handler throws, apart
  /// from `Declined`, once the key is in doubt.
  Response handle(const Request& request, const Handler& handler) const;  // NOLINT(modernize-use-nodiscard)

  /// The same for any function.
  [[nodiscard]] Result run(const Message& message, const Function& function) const;

  /// The steps of `handle`, for adapters. What the request points to must last until the ticket is first ready.
  Ticket open(const Request& request) const;

  /// Settles a doubt. Retries then get `response`; or with none, which says that the attempt did nothing and never
  /// will, they run. False if that attempt is no longer in doubt. Throws `StoreError`.
  [[nodiscard]] bool resolve(const Doubt& doubt, const std::optional<Response>& response) const;

 private:
  friend struct library::Setup;

  explicit Guard(std::shared_ptr<const library::Setup> setup) : setup_(std::move(setup)) {}

  std::shared_ptr<const library::Setup> setup_;
};

}  // namespace semel
