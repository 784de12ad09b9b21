#include "store/postgres/connector.hpp"

namespace semel::store::postgres {
namespace {

constexpr Duration kLeastLoginTime = 2s;

Failure sum_up(const std::vector<Failure>& failures) {
  Failure sum{Failure::Kind::misconfigured, "", failures.back().code};
  for (const Failure& failure : failures) {
    if (failure.kind != Failure::Kind::misconfigured) sum.kind = Failure::Kind::refused;
    if (sum.message.find(failure.message) != std::string::npos) continue;
    sum.message.append(sum.message.empty() ? "" : "; ").append(failure.message);
  }
  return sum;
}

}  // namespace

Connector::Connector(const Url& url, Duration timeout, Vet vet)
    : url_(url), timeout_(std::max(timeout, kLeastLoginTime)), vet_(std::move(vet)) {
  for (const net::HostPort& server : url.servers) resolvers_.emplace_back(server);
}

net::Task<Opened> Connector::open() {
  std::vector<Failure> failures;
  const size_t first = last_good_;
  for (size_t tried = 0; tried < url_.servers.size(); ++tried) {
    const size_t server = (first + tried) % url_.servers.size();
    const std::vector<Keywords> ways = co_await ways_to(server, failures);
    for (const Keywords& keywords : ways) {
      auto connection = std::make_unique<Connection>();
      std::optional<Failure> failure = co_await connection->open(keywords, net::after(timeout_));
      if (!failure) failure = co_await vet_(*connection);
      if (!failure) {
        last_good_ = server;
        co_return Opened{std::move(connection)};
      }
      failures.push_back(std::move(*failure));
    }
  }
  co_return Opened{nullptr, sum_up(failures)};
}

net::Task<std::vector<Keywords>> Connector::ways_to(size_t server, std::vector<Failure>& failures) {
  const net::HostPort& name = url_.servers[server];
  std::vector<Keywords> ways;
  Keywords keywords = url_.keywords;
  keywords["host"] = name.host;  // Still needed beside an address, to check the certificate.
  keywords["port"] = std::to_string(name.port);
  keywords.try_emplace("fallback_application_name", "semel");
  if (is_unix_socket(name) || keywords.contains("hostaddr")) {
    ways.push_back(keywords);
    co_return ways;
  }
  // Anew, because a failover often moves the name.
  const net::Lookup lookup = co_await resolvers_[server].resolve_anew(net::after(timeout_));
  if (lookup.addresses.empty()) failures.push_back({Failure::Kind::refused, lookup.error});
  for (const net::Address& address : lookup.addresses) {
    keywords["hostaddr"] = address.host_port().host;
    ways.push_back(keywords);
  }
  co_return ways;
}

}  // namespace semel::store::postgres
