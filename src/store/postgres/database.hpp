#pragma once

#include "store/postgres/connector.hpp"
#include "store/remote.hpp"

namespace semel::store::postgres {

inline constexpr std::string_view kOverloaded = "too many calls are waiting for it";

/// What all of a process's connections to one store share.
class Database : Pinned {
 public:
  Database(const std::string& address, RemoteOptions given);

  /// Its connections lead to a server that takes writes and has the schema, and have set `clock`.
  Connector connector(ServerClock& clock);

  const Url url;
  const RemoteOptions options;
  /// The namespace as it stands in the table.
  const std::string space;
  Reporter reporter{options};

 private:
  net::Task<std::optional<Failure>> vet(Connection& connection, ServerClock& clock);
};

}  // namespace semel::store::postgres
