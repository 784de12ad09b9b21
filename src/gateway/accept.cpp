#include "gateway/accept.hpp"

#include <fmt/core.h>

#include "core/coding.hpp"
#include "core/job.hpp"
#include "core/trace_state.hpp"
#include "guard/claim.hpp"
#include "jobs/payload.hpp"

namespace semel::gateway {
namespace {

constexpr size_t kMaxCallerBytes = 64 * kKiB;

/// A saga's `caller` as JSON, or why there is none.
struct Authorized {
  std::string caller = "null";
  std::optional<Problem> problem{};
};

net::Task<Authorized> authorize(Visit& visit, const http::Url& url) {
  const http::Request& request = visit.request();
  http::Ask ask{.max_response_bytes = kMaxCallerBytes};
  std::string forwarded = visit.pack_forwarded_headers();
  core::unpack_headers(forwarded, ask.headers);
  // It gets no body, and must give a whole answer. What a client says of its own method and path is no evidence.
  std::erase_if(ask.headers, [&](const Header& header) {
    constexpr auto kLeftOut =
        std::to_array<std::string_view>({"Host", "Accept-Encoding", "Range", "X-Forwarded-Method", "X-Forwarded-Uri"});
    return icontains(kLeftOut, header.name) || istarts_with(header.name, "Content-") ||
           istarts_with(header.name, "If-");
  });
  ask.headers.push_back({"X-Forwarded-Method", request.method});
  ask.headers.push_back({"X-Forwarded-Uri", request.target});
  if (request.host && !find_header(ask.headers, "X-Forwarded-Host"))
    ask.headers.push_back({"X-Forwarded-Host", *request.host});

  const http::Fetched fetched =
      co_await http::fetch(*visit.lane().authorizer, url, ask, net::after(visit.route().timeout));
  const int status = fetched.status;
  if (status / 100 == 2) co_return Authorized{jobs::as_json(fetched.body).value_or("null")};
  if (status != 0 && status < 500 && status != 408 && status != 429)
    co_return Authorized{.problem = problems::not_authorized(status)};
  const std::string cause = status == 0 ? fetched.failure : fmt::format("it answered {}", status);
  co_return Authorized{.problem = problems::authorizer_unavailable(url.name(), cause)};
}

/// Nothing if the body cannot be a saga's input.
std::optional<std::string> payload_of(const Visit& visit, std::string_view body, std::string_view caller) {
  const http::Request& request = visit.request();
  if (!visit.route().plan->is_saga())
    return jobs::pack(jobs::StoredRequest{request.target, visit.pack_forwarded_headers(), body});
  const std::optional<std::string> decoded = core::undo_codings(request.headers, body, visit.policy().max_request);
  if (!decoded && !body.empty() && core::is_coded(request.headers)) return std::nullopt;
  const std::optional<std::string> input = jobs::as_json(decoded ? *decoded : body);
  if (!input) return std::nullopt;
  // A `tracestate` means nothing in a trace other than its own.
  const std::string state = core::find_traceparent(request.headers) ? core::joined_tracestate(request.headers) : "";
  return jobs::pack(jobs::SagaInput{caller, *input, state});
}

/// A place in the backlog, for as long as a job is being stored.
class Place : Pinned {
 public:
  explicit Place(jobs::Intake& intake) : intake_(intake), granted_(intake.begin_accepting()) {}
  ~Place() {
    if (granted_) intake_.end_accepting(filled_);
  }

  [[nodiscard]] bool granted() const { return granted_; }
  void fill() { filled_ = true; }

 private:
  jobs::Intake& intake_;
  bool granted_;
  bool filled_ = false;
};

}  // namespace

net::Task<std::optional<guard::Admission>> admit_job(Visit& visit, const Identified& identified,
                                                     const BufferedBody& body) {
  const Route& route = visit.route();
  const core::Operation& operation = *identified.operation;  // NOLINT(bugprone-unchecked-optional-access)
  Place place(*visit.lane().intake);
  // A retry learns its result, whatever would keep a new request out.
  if (!place.granted() || route.authorize) {
    guard::Admission known = co_await visit.guard().recall(route.policy, operation);
    if (known.verdict != core::Verdict::run) co_return known;
  }
  Authorized authorized;
  if (!place.granted()) {
    authorized.problem = problems::backlog_full();
  } else if (route.authorize) {
    authorized = co_await authorize(visit, *route.authorize);
  }
  if (identified.claims) authorized.caller = identified.claims->json;

  std::string job;
  const Bytes<16> nonce = visit.guard().random().attempt();
  net::Task<> preparing = body.work_through([&] {
    if (authorized.problem) return;
    std::optional<std::string> payload = payload_of(visit, body.bytes(), authorized.caller);
    if (!payload) return;
    job = encode(core::new_job(*route.plan, nonce,
                               visit.lane().intake->sealer().seal(operation.id, nonce, std::move(*payload))));
  });
  co_await preparing;
  if (job.empty()) {
    visit.refuse(authorized.problem ? std::move(*authorized.problem) : problems::input_not_text());
    co_return std::nullopt;
  }
  guard::Admission admission = co_await visit.guard().accept(route.policy, operation, job);
  if (admission.claim) place.fill();
  co_return admission;
}

void answer_accepted(Visit& visit, const core::OperationId& id) {
  const std::string operation = to_hex(as_text(id));
  const std::string location = std::string(core::kStatusPath) + operation;
  const std::string body = R"({"operation":")" + operation + R"(","location":")" + location + "\"}\n";
  visit.write_own_answer(202, {{"Content-Type", "application/json"}, {"Location", location}, {"Retry-After", "1"}},
                         body);
}

}  // namespace semel::gateway
