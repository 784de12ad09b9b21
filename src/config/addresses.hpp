// Settings that name a place: where to listen, forward or store.
#pragma once

#include "config/value.hpp"
#include "http/fetch.hpp"

namespace semel::config {

net::HostPort read_listener(const Value& value);
gateway::Upstream read_upstream(const Value& value);
/// One that Semel itself calls, with a path and a query. Its errors never quote it.
http::Url read_url(const Value& value);
/// The same, or only a path and a query, which leaves the server empty.
http::Url read_url_or_path(const Value& value);
std::string read_origin(const Value& value);

}  // namespace semel::config
