#pragma once

#include "answer/marks.hpp"
#include "answer/problem.hpp"
#include "core/event.hpp"
#include "gateway/rules.hpp"
#include "gateway/visit_trace.hpp"
#include "guard/guard.hpp"
#include "http/client.hpp"
#include "http/exchange.hpp"
#include "jobs/intake.hpp"

namespace semel::gateway {

using answer::CacheStatus;
using answer::Problem;
namespace problems = answer::problems;

namespace jwt {
class Verifier;
}

/// A route, with one loop's means of serving it.
struct Lane {
  const Route* route;
  http::Client* upstream;
  guard::Guard* guard;
  guard::Aids aids;
  /// Null unless the route's caller is named by a token.
  jwt::Verifier* verifier;
  /// Null unless its store can hold jobs.
  jobs::Intake* intake;
  http::Client* authorizer;
};

/// One request's passage through the gateway. Every head that leaves for the API or the client is written here.
class Visit : Pinned {
 public:
  Visit(http::Exchange& exchange, const Rules& rules, const Lane& lane, http::Budget& memory, core::Tracer* tracer)
      : exchange_(exchange), rules_(rules), lane_(lane), memory_(memory), trace_(tracer, exchange, *lane.route) {}

  [[nodiscard]] http::Exchange& exchange() const { return exchange_; }
  [[nodiscard]] const http::Request& request() const { return exchange_.request(); }
  [[nodiscard]] const Rules& rules() const { return rules_; }
  [[nodiscard]] const Route& route() const { return *lane_.route; }
  [[nodiscard]] const core::Policy& policy() const { return lane_.route->policy; }
  [[nodiscard]] http::Client& upstream() const { return *lane_.upstream; }
  [[nodiscard]] guard::Guard& guard() const { return *lane_.guard; }
  [[nodiscard]] const guard::Aids& aids() const { return lane_.aids; }
  [[nodiscard]] const Lane& lane() const { return lane_; }
  [[nodiscard]] http::Budget& memory() const { return memory_; }
  [[nodiscard]] VisitTrace& trace() { return trace_; }
  [[nodiscard]] bool has_guarded_method() const { return has_guarded_method_; }

  /// From now on answers echo the key, which must outlive them.
  void set_key(std::string_view as_sent) { key_ = as_sent; }
  void set_cache_status(CacheStatus status) { cache_status_ = status; }

  /// Queues the request's line and headers for the API, all but the framing.
  void write_request(http::Link& link) const;

  /// The same headers, as `pack_header` writes them.
  [[nodiscard]] std::string pack_forwarded_headers() const;

  /// Queues the head of the API's answer, fresh or stored.
  void write_answer(int status, std::string_view reason, std::vector<Header> headers, std::optional<uint64_t> length,
                    bool replayed = false);
  void write_answer(const http::Response& response);

  /// Queues an interim answer, unless it is `100 Continue`, which is Semel's to give.
  void write_interim(const http::Response& response) const;

  /// Queues a whole answer of Semel's own.
  void write_own_answer(int status, std::vector<Header> headers, std::string_view body);

  /// Queues a whole error.
  void refuse(Problem problem);

  /// Notes for the log why an answer was not finished.
  void note(std::string_view cause) { cause_ = cause; }

  /// Notes the error that the request would have got if its route were not only observed.
  void note_spared(std::string_view code) { code_ = code; }

  /// Ends its span, and tells how it went.
  core::Answered end();

 private:
  template <class Sink>
  void forward_headers(Sink& link) const;

  http::Exchange& exchange_;
  const Rules& rules_;
  const Lane& lane_;
  http::Budget& memory_;
  VisitTrace trace_;
  bool has_guarded_method_ = icontains(policy().methods, request().method);
  std::string_view key_;
  CacheStatus cache_status_ = CacheStatus::none;
  std::string_view code_;
  std::string cause_;
};

}  // namespace semel::gateway
