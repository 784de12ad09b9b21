#include "core/operation.hpp"

namespace semel::core {

OperationId operation_id(const Identity& identity) {
  Sha256 of_key;
  of_key.field(identity.space);
  of_key.field(identity.canonical_key);
  const ShortDigest prefix = of_key.finish_short();

  // The prefix salts the caller, which may be a secret.
  Sha256 of_all;
  of_all.append(as_text(prefix));
  of_all.field(identity.method);
  of_all.field(identity.normal_path);
  of_all.field(identity.caller);

  OperationId id{};
  as_text(prefix).copy(id.data(), prefix.size());
  as_text(of_all.finish()).copy(id.data() + prefix.size(), id.size() - prefix.size());
  return id;
}

}  // namespace semel::core
