#include "core/fingerprint.hpp"

#include <vector>

#include "core/canonical_forms.hpp"
#include "core/canonical_json.hpp"
#include "core/coding.hpp"

namespace semel::core {
namespace {

// Each way of reading a body has its own tag, so that no raw body can pose as another's canonical form.
constexpr std::string_view kAsBytes = "b";
constexpr std::string_view kAsJson = "j";
constexpr std::string_view kAsFields = "f";
constexpr std::string_view kAsParts = "m";

struct MediaType {
  std::string name;
  std::string_view boundary;
  /// Sorted, and without those that change nothing.
  std::vector<std::string> parameters;

  [[nodiscard]] bool is_json() const { return name.ends_with("/json") || name.ends_with("+json"); }
};

MediaType media_type(Headers headers) {
  MediaType type;
  bool first = true;
  for (auto [name, value] : headers) {
    if (!iequals(name, "Content-Type")) continue;
    if (!std::exchange(first, false)) {
      // Nobody knows which line the API will believe, so the type is none that is understood.
      type.name += "," + std::string(value) + ",";
      continue;
    }
    type.name = lower(trim(cut(value, ';')));
    for_each_item(value, ';', [&](std::string_view setting) {
      const std::string parameter = lower(trim(cut(setting, '=')));
      setting = trim(setting);
      if (setting.size() >= 2 && setting.starts_with('"') && setting.ends_with('"')) {
        setting = setting.substr(1, setting.size() - 2);
      }
      if (parameter == "boundary" && type.boundary.empty()) {
        type.boundary = setting;
      } else if (parameter != "charset") {
        type.parameters.push_back(parameter + "=" + std::string(setting));
      } else if (!iequals(setting, "utf-8")) {
        type.parameters.push_back("charset=" + lower(setting));
      }
    });
  }
  std::ranges::sort(type.parameters);
  return type;
}

Sha256 tagged(Sha256 hash, std::string_view tag) {
  hash.append(tag);
  return hash;
}

Digest finish_as_bytes(const Sha256& start, const MediaType& type, std::string_view body) {
  Sha256 hash = tagged(start, kAsBytes);
  hash.field(type.boundary);
  hash.append(body);
  return hash.finish();
}

std::optional<Digest> finish_by_meaning(const Sha256& start, const MediaType& type, std::string_view body,
                                        const Policy& policy) {
  if (type.is_json()) {
    Sha256 hash = tagged(start, kAsJson);
    const JsonHashed hashed = hash_json(body, policy.ignore, hash);
    if (hashed == JsonHashed::yes) return hash.finish();
    if (hashed == JsonHashed::too_deep) return std::nullopt;
  } else if (type.name == "application/x-www-form-urlencoded") {
    if (Sha256 hash = tagged(start, kAsFields); hash_fields(body, hash)) return hash.finish();
  } else if (type.name.starts_with("multipart/") && !type.boundary.empty()) {
    if (Sha256 hash = tagged(start, kAsParts); hash_multipart(body, type.boundary, hash)) return hash.finish();
  }
  return finish_as_bytes(start, type, body);
}

void add_query(Sha256& hash, std::string_view query, bool semantic) {
  Sha256 fields;
  if (semantic && !query.empty() && hash_fields(query, fields)) {
    hash.append(kAsFields);
    hash.append(as_text(fields.finish()));
  } else {
    hash.append(kAsBytes);
    hash.field(query);
  }
}

}  // namespace

std::optional<Digest> fingerprint(const Policy& policy, const OperationId& id, const Payload& payload) {
  if (policy.fingerprint == FingerprintMode::none) return Digest{};
  const bool semantic = policy.fingerprint == FingerprintMode::semantic;
  const MediaType type = media_type(payload.headers);

  Sha256 hash;
  hash.append(as_text(id));
  add_query(hash, payload.query, semantic);
  hash.field(type.name);
  for (const std::string& parameter : type.parameters) hash.field(parameter);
  hash.field("");

  const bool coded = is_coded(payload.headers);
  const std::optional<std::string> decoded =
      semantic && coded ? undo_codings(payload.headers, payload.body, policy.max_request) : std::nullopt;
  if (coded && !decoded) {
    for_each_item(payload.headers, "Content-Encoding", [&](std::string_view coding) { hash.field(lower(coding)); });
  }
  hash.field("");

  if (!semantic || (coded && !decoded)) return finish_as_bytes(hash, type, payload.body);
  return finish_by_meaning(hash, type, decoded ? std::string_view(*decoded) : payload.body, policy);
}

bool is_json(Headers headers) { return media_type(headers).is_json(); }

}  // namespace semel::core
