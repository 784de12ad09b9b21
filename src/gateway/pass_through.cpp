#include "gateway/pass_through.hpp"

#include "gateway/tunnel.hpp"

namespace semel::gateway {
namespace {

using http::Fault;

constexpr Duration kHangUpCheckInterval = 1s;

class PassThrough : Pinned {
 public:
  explicit PassThrough(Visit& visit) : visit_(visit), exchange_(visit.exchange()), request_(visit.request()) {}

  [[nodiscard]] const core::Ending& ending() const { return ending_; }

  net::Task<> run(http::Piece first) {
    bool may_resend = request_.method == "GET" || request_.method == "HEAD" || request_.method == "OPTIONS";
    http::Error error;
    co_await net::yield();
    do {
      uploading_ = {};
      http::Client::Dialled dialled = co_await visit_.upstream().connect(http::Probe::if_suspect, route().timeout);
      if (!dialled.link) co_return unreachable(dialled.failure);
      link_ = std::move(dialled.link);
      write_head();
      uploading_ = upload(first);
      error = co_await read_final_head();
      // The API may have closed an idle connection just as it was taken.
    } while (error.fault == Fault::closed && !client_error_ && link_->reused() &&
             (!link_->sent_anything() || (std::exchange(may_resend, false) && first.last && !link_->has_input())));

    if (link_->sent_anything()) ending_.outcome = core::Outcome::doubt;
    if (error) co_return fail(error);
    if (link_->response.status == 101) {
      ending_.status = 101;
      co_await tunnel(exchange_, *link_, route().max_run);
    } else {
      co_await download();
    }
  }

 private:
  [[nodiscard]] const Route& route() const { return visit_.route(); }

  [[nodiscard]] bool opens_websocket() const {
    const http::Response& response = link_->response;
    return response.status == 101 && request_.wants_websocket && has_item(response.headers, "Upgrade", "websocket");
  }

  void unreachable(std::string_view cause) {
    visit_.refuse(problems::upstream_unreachable(route().upstream.url(), cause));
  }

  void fail(http::Error error) {
    if (client_error_) {
      visit_.refuse(problems::unreadable(client_error_));
    } else if (!link_->sent_anything()) {
      unreachable(error.cause);
    } else {
      visit_.refuse(problems::upstream_failed(error));
    }
  }

  void write_head() {
    visit_.write_request(*link_);
    if (request_.wants_websocket) {
      link_->write_header("Connection", "Upgrade");
      link_->write_header("Upgrade", "websocket");
    }
    link_->end_head(request_.framing, request_.content_length);
  }

  /// Runs beside the reading of the answer, since an API may answer before it has read everything.
  net::Task<> upload(http::Piece piece) {
    while (!piece.error) {
      const bool sent = co_await link_->send_body(piece.bytes, piece.last, route().timeout);
      if (!sent || piece.last) {
        uploaded_ = sent;
        answer_by_ = net::after(sent ? route().timeout : std::min(route().timeout, kHangUpCheckInterval));
        co_return;
      }
      piece = co_await exchange_.read_body(net::after(exchange_.patience()));
    }
    client_error_ = piece.error;
    link_->abort();
  }

  net::Task<http::Error> read_final_head() {
    const http::Response& response = link_->response;
    while (true) {
      const net::Deadline deadline = uploading_.done() ? answer_by_ : net::after(route().timeout);
      const http::Error error = co_await link_->read_response(request_.method == "HEAD", deadline);
      if (error && error.fault != Fault::timed_out) co_return error;
      if (!error && (!response.interim() || opens_websocket())) co_return error;
      if (!error && response.status == 101) co_return http::kUnaskedSwitch;
      if (!error) {
        visit_.write_interim(response);
        const bool sent = co_await exchange_.flush();
        if (!sent) co_return http::Error{Fault::timed_out, "the client stopped reading"};
      }
      if (uploading_.done() && net::Clock::now() >= answer_by_) {
        co_return http::Error{Fault::timed_out, "the time-out passed"};
      }
    }
  }

  net::Task<> download() {
    http::Piece piece = link_->take_body();
    if (piece.error) co_return fail(piece.error);
    visit_.write_answer(link_->response);
    bool reusable = true;
    while (!piece.last) {
      net::Task<bool> sending = exchange_.send_body(piece.bytes, false);
      // While the client is slow, the API may have finished and be counting the connection as idle.
      reusable = reusable && sending.done();
      const bool sent = co_await sending;
      if (!sent) co_return;
      piece = co_await next_piece();
      if (piece.error) co_return visit_.note(piece.error.cause);
    }
    exchange_.write_body(piece.bytes);
    exchange_.end();
    const http::Response& response = link_->response;
    ending_.status = response.status;
    if (visit_.has_guarded_method())
      ending_.outcome = core::classify(visit_.policy(), response.status, response.end_to_end);
    if (uploaded_ && reusable) visit_.upstream().recycle(std::move(link_));
  }

  /// A stream of events may be silent for long, and must end when nobody listens any more.
  net::Task<http::Piece> next_piece() {
    const net::Deadline give_up_at = net::after(route().max_run);
    while (true) {
      const http::Piece piece = co_await link_->read_body(std::min(net::after(kHangUpCheckInterval), give_up_at));
      if (piece.error.fault != Fault::timed_out || net::Clock::now() >= give_up_at) co_return piece;
      if (exchange_.connection().stream().peer_closed()) co_return http::Piece{.error = {Fault::closed}};
    }
  }

  Visit& visit_;
  http::Exchange& exchange_;
  const http::Request& request_;
  /// It has a status only if the answer was whole.
  core::Ending ending_{core::Outcome::release};
  std::unique_ptr<http::Link> link_;
  net::Task<> uploading_;
  bool uploaded_ = false;
  net::Deadline answer_by_ = net::kNever;
  http::Error client_error_;
};

}  // namespace

net::Task<> pass_through(Visit& visit, std::string_view body_so_far, core::Ending* ending) {
  http::Piece first{body_so_far, visit.exchange().connection().body_done()};
  if (body_so_far.empty()) first = visit.exchange().take_body();
  if (first.error) {
    co_return visit.refuse(problems::unreadable(first.error));
  }
  PassThrough passing(visit);
  visit.trace().begin_call();
  co_await passing.run(first);
  visit.trace().end_call(passing.ending(), passing.ending().status != 0);
  if (ending != nullptr) *ending = passing.ending();
}

}  // namespace semel::gateway
