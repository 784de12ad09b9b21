#include "core/canonical_forms.hpp"

#include <string>
#include <vector>

#include "base/text.hpp"
#include "core/path.hpp"

namespace semel::core {
namespace {

constexpr size_t kMaxFields = 100'000;

/// Unlike `string_view::find`, this takes linear time on any input.
size_t find_linear(std::string_view text, std::string_view wanted) {
  const void* found = memmem(text.data(), text.size(), wanted.data(), wanted.size());
  return found == nullptr ? std::string_view::npos : static_cast<size_t>(static_cast<const char*>(found) - text.data());
}

}  // namespace

bool hash_fields(std::string_view fields, Sha256& hash) {
  struct Field {
    /// Decoded, since two spellings of one name must keep their order.
    std::string name;
    std::string_view text;
  };
  std::vector<Field> sorted;
  while (!fields.empty()) {
    if (sorted.size() == kMaxFields) return false;
    const std::string_view text = cut(fields, '&');
    std::string name(before(text, '='));
    std::ranges::replace(name, '+', ' ');
    sorted.push_back({decode_escapes(name), text});
  }
  std::ranges::stable_sort(sorted, {}, &Field::name);
  for (const Field& field : sorted) hash.field(field.text);
  return true;
}

bool hash_multipart(std::string_view body, std::string_view boundary, Sha256& hash) {
  const std::string delimiter = "\r\n--" + std::string(boundary);
  const auto take_part = [&] {
    const size_t end = find_linear(body, delimiter);
    if (end == std::string_view::npos) return false;
    hash.field(body.substr(0, end));
    body.remove_prefix(end + delimiter.size());
    return true;
  };

  // Only after a preamble does the first delimiter begin with a line end.
  if (const std::string_view first = std::string_view(delimiter).substr(2); body.starts_with(first)) {
    hash.field("");
    body.remove_prefix(first.size());
  } else if (!take_part()) {
    return false;
  }
  while (!body.starts_with("--")) {
    if (!body.starts_with("\r\n") || !take_part()) return false;
  }
  hash.field(body == "--" ? "--\r\n" : body);
  return true;
}

}  // namespace semel::core
