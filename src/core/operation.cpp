#include "core/operation.hpp"

namespace semel::core {

ShortDigest key_prefix(std::string_view space, std::string_view canonical_key) {
  Sha256 hash;
  hash.field(space);
  hash.field(canonical_key);
  return hash.finish_short();
}

OperationId operation_id(const Identity& identity) {
  OperationId of_key{};
  as_text(key_prefix(identity.space, identity.canonical_key)).copy(of_key.data(), of_key.size());
  return id_with_key_of(of_key, identity);
}

OperationId id_with_key_of(const OperationId& other, const Identity& identity) {
  const ShortDigest prefix = Unpacker(as_text(other)).bytes<sizeof(ShortDigest)>();

  // The prefix salts the caller, which may be a secret.
  Sha256 of_all;
  of_all.append(as_text(prefix));
  of_all.field(identity.method);
  of_all.field(identity.normal_path);
  of_all.field(identity.caller);
  if (identity.observed) of_all.field("observed");

  OperationId id{};
  as_text(prefix).copy(id.data(), prefix.size());
  as_text(of_all.finish()).copy(id.data() + prefix.size(), id.size() - prefix.size());
  return id;
}

}  // namespace semel::core
