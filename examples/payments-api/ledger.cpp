#include "ledger.hpp"

#include <boost/uuid/random_generator.hpp>
#include <boost/uuid/uuid_io.hpp>

#include "refusal.hpp"

namespace payments {
namespace {

std::string new_id() { return boost::uuids::to_string(boost::uuids::random_generator()()); }

auto& existing(auto& table, const std::string& id, const std::string& kind) {
  const auto found = table.find(id);
  if (found == table.end()) throw Refusal(404, "there is no " + kind + " " + id);
  return found->second;
}

}  // namespace

Wallet Ledger::wallet() const {
  const std::scoped_lock lock(mutex_);
  return wallet_;
}

Wallet Ledger::top_up(Cents amount) {
  const std::scoped_lock lock(mutex_);
  credit(amount);
  return wallet_;
}

Order Ledger::order(const std::string& id) const {
  const std::scoped_lock lock(mutex_);
  return existing(orders_, id, "order");
}

Order Ledger::add_order(const std::string& item, Cents amount) {
  Order order{.id = new_id(), .item = item, .amount = amount};
  put_order(order);
  return order;
}

bool Ledger::put_order(const Order& order) {
  const std::scoped_lock lock(mutex_);
  return orders_.insert_or_assign(order.id, order).second;
}

void Ledger::delete_order(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  if (paid_orders_.contains(id)) throw Refusal(409, "an order that has payments cannot be deleted");
  if (orders_.erase(id) == 0) throw Refusal(404, "there is no order " + id);
}

Payment Ledger::payment(const std::string& id) const {
  const std::scoped_lock lock(mutex_);
  return existing(payments_, id, "payment");
}

Payment Ledger::add_payment(Cents amount, const std::optional<std::string>& order_id) {
  const std::scoped_lock lock(mutex_);
  if (order_id && !orders_.contains(*order_id)) throw Refusal(422, "there is no order " + *order_id);
  if (amount > wallet_.balance) {
    throw Refusal(402, "the wallet is " + std::to_string(amount - wallet_.balance) + " cents short; top it up");
  }
  Payment payment{.id = new_id(), .order_id = order_id, .amount = amount};
  payments_.emplace(payment.id, payment);
  if (order_id) paid_orders_.insert(*order_id);
  wallet_.balance -= amount;
  ++wallet_.charges;
  return payment;
}

Refund Ledger::refund(const std::string& id) const {
  const std::scoped_lock lock(mutex_);
  return existing(refunds_, id, "refund");
}

Refund Ledger::add_refund(const std::string& payment_id, Cents amount) {
  const std::scoped_lock lock(mutex_);
  Payment& payment = existing(payments_, payment_id, "payment");
  const Cents left = payment.amount - payment.refunded;
  if (amount > left) throw Refusal(409, "only " + std::to_string(left) + " cents of this payment are left to refund");
  Refund refund{.id = new_id(), .payment_id = payment_id, .amount = amount};
  credit(amount);
  payment.refunded += amount;
  refunds_.emplace(refund.id, refund);
  return refund;
}

void Ledger::credit(Cents amount) {
  if (wallet_.balance + amount > kMaxCents) {
    throw Refusal(409, "the wallet cannot hold more than " + std::to_string(kMaxCents) + " cents");
  }
  wallet_.balance += amount;
}

}  // namespace payments
