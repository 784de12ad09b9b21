#include "jobs/payload.hpp"

#include <boost/json/serialize.hpp>

#include "base/packing.hpp"
#include "base/utf8.hpp"
#include "core/json_lookup.hpp"

namespace semel::jobs {
namespace {

std::string pack_texts(std::initializer_list<std::string_view> texts) {
  constexpr size_t kRoomForLengthsAndTag = 64;
  size_t size = kRoomForLengthsAndTag;
  for (const std::string_view text : texts) size += text.size();
  std::string packed;
  packed.reserve(size);
  for (const std::string_view text : texts) Packer(packed).text(text);
  return packed;
}

}  // namespace

std::string pack(const StoredRequest& request) { return pack_texts({request.target, request.headers, request.body}); }
std::string pack(const SagaInput& input) { return pack_texts({input.caller, input.input, input.trace_state}); }

StoredRequest unpack_request(std::string_view packed) {
  Unpacker in(packed);
  return {in.text(), in.text(), in.text()};
}

SagaInput unpack_input(std::string_view packed) {
  Unpacker in(packed);
  return {in.text(), in.text(), in.text()};
}

std::optional<std::string> as_json(std::string_view body) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (body.starts_with(kByteOrderMark)) body.remove_prefix(kByteOrderMark.size());
  if (body.empty()) return "null";
  if (core::is_json_text(body)) return std::string(body);
  if (as_valid_utf8(body) != body) return std::nullopt;
  return boost::json::serialize(boost::json::string_view(body));
}

}  // namespace semel::jobs
