#pragma once

#include "store/postgres/connector.hpp"
#include "store/postgres/schema.hpp"
#include "telemetry/spool/spool.hpp"

namespace semel::telemetry {

/// It is apart from the store's, so that either can have a database to itself.
store::postgres::Schema audit_schema();

/// Inserts lines into `semel_audit`. A line that is there already is skipped, so a batch can always be tried again.
class AuditTable final : public Courier {
 public:
  explicit AuditTable(store::postgres::Url url);

  /// Why the database is set up so that it cannot be used, and what to do; or nothing. Being out of reach is no such
  /// reason.
  net::Task<std::string> inspect();

  net::Task<std::optional<Failure>> carry(const Batch& batch) override;

 private:
  net::Task<std::optional<store::postgres::Failure>> vet(store::postgres::Connection& connection);

  const store::postgres::Url url_;
  store::postgres::Connector connector_;
  std::unique_ptr<store::postgres::Connection> connection_;
  bool holds_unicode_ = false;
};

}  // namespace semel::telemetry
