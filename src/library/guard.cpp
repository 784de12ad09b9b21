#include "semel/guard.hpp"

#include "library/passage.hpp"
#include "library/policy.hpp"
#include "library/setup.hpp"

namespace semel {
namespace {

using library::Passage;

/// What a message has in place of a method, in records and events.
constexpr std::string_view kMessageMethod = "MESSAGE";

Ticket open_ticket(const std::shared_ptr<const library::Setup>& setup, const Request& request, Passage::Origin origin) {
  library::Route& route = *setup->route;
  return {setup, std::make_unique<Passage>(route, setup->make_keeper(route), request, origin)};
}

/// `work` runs the host's code, and closes the ticket.
template <class Work>
std::optional<Response> see_through(Ticket& ticket, const Work& work) {
  ticket.wait();
  if (ticket.may_run()) {
    try {
      work();
    } catch (...) {
      ticket.close(std::current_exception());
    }
    ticket.wait();
  }
  return ticket.take_answer();
}

std::string path_of(std::string_view scope) {
  const auto is_plain = [](char c) { return is_letter(c) || is_digit(c); };
  const auto is_allowed = [&](char c) { return is_plain(c) || std::string_view("-_.:").find(c) != std::string::npos; };
  library::require(std::ranges::any_of(scope, is_plain) && std::ranges::all_of(scope, is_allowed), "scope",
                   "a name made of letters, digits and -_.:");
  return "/" + std::string(scope);
}

HeaderViews headers_for(const Message& message, const core::Policy& policy) {
  HeaderViews headers{{"Content-Type", message.media_type}};
  if (message.key.empty()) return headers;
  const auto source = std::ranges::find(policy.key, core::Source::Kind::header, &core::Source::kind);
  if (source != policy.key.end()) headers.emplace_back(source->name, message.key);
  return headers;
}

Result::Status status_of(const answer::Problem& problem) {
  if (problem.code == "response-not-kept") return Result::Status::not_kept;
  // With another status it is a commit that was not confirmed, which the next try clears up.
  if (problem.code == "outcome-unknown" && problem.status == 409) return Result::Status::in_doubt;
  return problem.retry_after.empty() ? Result::Status::rejected : Result::Status::try_later;
}

}  // namespace

Guard::Guard(const Store& store, const Policy& policy)
    : setup_(std::make_shared<const library::Setup>(
          library::Setup{store.engine_, std::make_shared<library::Route>(*store.engine_, library::checked(policy))})) {}

Ticket Guard::open(const Request& request) const { return open_ticket(setup_, request, Passage::Origin::http); }

Response Guard::handle(const Request& request, const Handler& handler) const {
  Ticket ticket = open(request);
  Response response;
  std::optional<Response> answer = see_through(ticket, [&] {
    response = handler(ticket.attempt());
    ticket.passage_->close(response.status, library::headers_of(response.headers), response.body);
  });
  if (answer) return std::move(*answer);
  return ticket.passage_->marked(response.status, library::headers_of(response.headers), std::move(response.body));
}

Result Guard::run(const Message& message, const Function& function) const {
  const std::string path = path_of(message.scope);
  const Request request{kMessageMethod, path, headers_for(message, setup_->route->policy), message.payload};
  Ticket ticket = open_ticket(setup_, request, Passage::Origin::message);
  Returned returned;
  std::optional<Response> answer = see_through(ticket, [&] {
    returned = function(ticket.attempt());
    if (const auto* declined = std::get_if<Declined>(&returned)) {
      ticket.close(std::make_exception_ptr(*declined));
    } else {
      ticket.close(200, {}, std::get<std::string>(returned));
    }
  });

  if (const std::optional<answer::Problem>& problem = ticket.passage_->problem()) {
    return {status_of(*problem), problem->detail, problem->code};
  }
  if (!answer) return {Result::Status::ran, std::get<std::string>(std::move(returned))};
  const bool replayed = ticket.passage_->marks().replayed;
  return {replayed ? Result::Status::replayed : Result::Status::declined, std::move(answer->body)};
}

}  // namespace semel
