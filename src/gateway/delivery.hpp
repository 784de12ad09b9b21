#pragma once

#include "gateway/visit.hpp"

namespace semel::gateway {

/// Brings the API's answer to the first caller without letting that caller cancel or hold up the call.
class Delivery : Pinned {
 public:
  explicit Delivery(Visit& visit) : visit_(visit), exchange_(visit.exchange()), memory_(visit.memory()) {}

  /// Whether the caller has been given nothing yet, apart from interim answers.
  [[nodiscard]] bool untouched() const { return exchange_.status() == 0; }

  /// These start sending at once. `pass_on` waits only while the caller is very far behind.
  net::Task<> pass_on_interim(const http::Response& response);
  net::Task<> pass_on(const http::Response& response, std::string_view bytes);

  /// Answers with `problem` instead, and lets the caller go while the call goes on.
  void dismiss(Problem problem);

  /// Queues the end of the answer. Nothing more is sent until `release`.
  void hold_last(const http::Response& response, std::string_view bytes);
  net::Task<> release();

 private:
  void queue(const http::Response& response, std::string_view bytes);
  net::Task<> keep_sending();
  net::Task<> send();
  net::Task<> send_and_hang_up();
  void give_up();

  Visit& visit_;
  http::Exchange& exchange_;
  http::Reservation memory_;
  bool listening_ = true;
  net::Task<> sending_;
};

}  // namespace semel::gateway
