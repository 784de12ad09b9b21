#include "gateway/execution.hpp"

#include "gateway/delivery.hpp"

namespace semel::gateway {
namespace {

using core::Outcome;
using http::Fault;

constexpr http::Error kRanTooLong{Fault::timed_out, "max_run passed"};

/// Every way out settles the claim as one of three: not sent, answered, or unknown.
class Execution : Pinned {
 public:
  Execution(Visit& visit, guard::Claim& claim)
      : visit_(visit), claim_(claim), delivery_(visit), kept_memory_(visit.memory()) {}

  net::Task<> run(std::string_view body) {
    visit_.trace().begin_call();
    std::optional<Problem> not_sent = co_await start_sending(body);
    if (not_sent) co_return co_await release(std::move(*not_sent));

    const http::Error error = co_await read_final_head();
    if (error && !link_->sent_anything()) co_return co_await release(unreachable(error.cause));
    if (error) co_return co_await doubt(error, 0);

    const http::Response& response = link_->response;
    const Outcome outcome = core::classify(visit_.policy(), response.status, response.end_to_end);
    keeping_ = outcome == Outcome::keep && visit_.policy().keep_response &&
               (response.framing != http::Framing::length || response.content_length <= visit_.policy().max_response);
    http::Piece piece = link_->take_body();
    while (!piece.last && !piece.error) {
      keep(piece.bytes);
      co_await delivery_.pass_on(response, piece.bytes);
      piece = co_await link_->read_body(run_by_);
      if (!piece.last && net::Clock::now() >= run_by_) piece.error = kRanTooLong;
    }
    if (piece.error) co_return co_await doubt(piece.error, response.status);
    co_await finish(outcome, piece.bytes);
  }

 private:
  [[nodiscard]] Problem unreachable(std::string_view cause) const {
    return problems::upstream_unreachable(visit_.route().upstream.url(), cause);
  }

  /// Returns why nothing could be sent, or nothing.
  net::Task<std::optional<Problem>> start_sending(std::string_view body) {
    const Route& route = visit_.route();
    while (true) {
      http::Client::Dialled dialled = co_await visit_.upstream().connect(http::Probe::always, route.timeout);
      if (!dialled.link) co_return unreachable(dialled.failure);
      if (!claim_.lease_holds()) co_return problems::store_unavailable("the key's lease could not be renewed");

      link_ = std::move(dialled.link);
      visit_.write_request(*link_);
      link_->write_header(core::kAttemptHeader, core::format_attempt(claim_.attempt()));
      if (visit_.request().framing == http::Framing::no_body) {
        link_->end_head(http::Framing::no_body);
      } else {
        link_->end_head(http::Framing::length, body.size());
      }
      const net::Deadline now = net::Clock::now();
      answer_by_ = now + route.timeout;
      run_by_ = now + route.max_run;
      // It goes on beside the reading, since an API may answer before it has read everything.
      sending_ = link_->send_body(body, true, route.max_run);
      if (!sending_.done() || link_->sent_anything()) co_return std::nullopt;
      if (!link_->reused()) co_return unreachable("it hung up at once");
    }
  }

  net::Task<http::Error> read_final_head() {
    const http::Response& response = link_->response;
    while (true) {
      const http::Error error =
          co_await link_->read_response(visit_.request().method == "HEAD", std::min(answer_by_, run_by_));
      if (error ? error.fault != Fault::timed_out : !response.interim()) co_return error;
      if (!error && response.status == 101) co_return http::kUnaskedSwitch;
      if (!error) co_await delivery_.pass_on_interim(response);

      const net::Deadline now = net::Clock::now();
      if (now >= run_by_) co_return kRanTooLong;
      if (now >= answer_by_) {
        answer_by_ = net::kNever;
        visit_.set_cache_status(CacheStatus::pending);
        delivery_.dismiss(problems::still_running());
      }
    }
  }

  void keep(std::string_view bytes) {
    keeping_ = keeping_ && kept_.size() + bytes.size() <= visit_.policy().max_response;
    if (keeping_) {
      kept_ += bytes;
    } else {
      std::string().swap(kept_);
    }
    kept_memory_.force(kept_.size());
  }

  net::Task<> finish(Outcome outcome, std::string_view last_bytes) {
    const http::Response& response = link_->response;
    // Most answers come in one piece, and need no copy.
    const bool one_piece = kept_.empty() && last_bytes.size() <= visit_.policy().max_response;
    if (!one_piece) keep(last_bytes);
    core::Ending ending{outcome, response.status};
    visit_.trace().end_call(ending, true);
    std::string headers;
    if (keeping_) {
      headers.reserve(response.text.size());
      for (const Header& header : response.end_to_end) {
        if (core::is_replayed(visit_.policy(), header)) core::pack_header(headers, header);
      }
      ending.response = {response.reason, headers, one_piece ? last_bytes : kept_};
    }

    delivery_.hold_last(response, last_bytes);
    net::Task<> settling = claim_.settle(ending);
    hang_up_or_recycle();
    co_await settling;
    co_await delivery_.release();
  }

  void hang_up_or_recycle() {
    const bool wholly_sent = sending_.done() && sending_.await_resume();
    if (wholly_sent) visit_.upstream().recycle(std::move(link_));
    hang_up();
  }

  void hang_up() {
    sending_ = {};
    link_.reset();
  }

  net::Task<> release(Problem problem) {
    hang_up();  // Or a request that is only waiting for room could still go out.
    const core::Ending ending{.outcome = Outcome::release, .cause = "nothing was sent"};
    visit_.trace().end_call(ending, false);
    co_await claim_.settle(ending);
    if (delivery_.untouched()) visit_.refuse(std::move(problem));
  }

  net::Task<> doubt(http::Error error, int status) {
    hang_up();
    const core::Ending ending{.outcome = Outcome::doubt, .status = status, .cause = error.cause};
    visit_.trace().end_call(ending, false);
    co_await claim_.settle(ending);
    if (delivery_.untouched()) visit_.refuse(problems::no_whole_answer(error.cause, status));
  }

  Visit& visit_;
  guard::Claim& claim_;
  Delivery delivery_;
  std::unique_ptr<http::Link> link_;
  net::Task<bool> sending_;
  net::Deadline answer_by_;
  net::Deadline run_by_;
  bool keeping_ = false;
  std::string kept_;
  http::Reservation kept_memory_;
};

}  // namespace

net::Task<> execute(Visit& visit, guard::Claim& claim, std::string_view body) {
  visit.set_cache_status(CacheStatus::miss);
  Execution execution(visit, claim);
  co_await execution.run(body);
}

}  // namespace semel::gateway
