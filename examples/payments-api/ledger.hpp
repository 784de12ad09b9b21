#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>

namespace payments {

using Cents = std::int64_t;

// The largest integer that every JSON reader keeps exact. The sum of two cannot overflow.
inline constexpr Cents kMaxCents = (Cents{1} << 53) - 1;
inline constexpr Cents kOpeningBalance = 100'000;

struct Wallet {
  Cents balance = kOpeningBalance;
  std::int64_t charges = 0;
};

struct Order {
  std::string id;
  std::string item;
  Cents amount = 0;
};

struct Payment {
  std::string id;
  std::optional<std::string> order_id;
  Cents amount = 0;
  Cents refunded = 0;
};

struct Refund {
  std::string id;
  std::string payment_id;
  Cents amount = 0;
};

// One customer's books, in memory. Amounts are from 1 to kMaxCents.
// Each call is atomic: it does all of its work, or throws Refusal and does none.
class Ledger {
 public:
  Wallet wallet() const;
  Wallet top_up(Cents amount);

  Order order(const std::string& id) const;
  Order add_order(const std::string& item, Cents amount);
  // Returns whether the order is new.
  bool put_order(const Order& order);
  void delete_order(const std::string& id);

  Payment payment(const std::string& id) const;
  // Charges the wallet each time that it is called.
  Payment add_payment(Cents amount, const std::optional<std::string>& order_id);

  Refund refund(const std::string& id) const;
  Refund add_refund(const std::string& payment_id, Cents amount);

 private:
  // The caller holds mutex_.
  void credit(Cents amount);

  mutable std::mutex mutex_;
  Wallet wallet_;
  std::map<std::string, Order> orders_;
  std::set<std::string> paid_orders_;
  std::map<std::string, Payment> payments_;
  std::map<std::string, Refund> refunds_;
};

}  // namespace payments
