#include "answer/replay.hpp"

#include "core/coding.hpp"
#include "http/message.hpp"

namespace semel::answer {
namespace {

constexpr size_t kUsualHeaderCount = 16;
constexpr size_t kMaxDecodedBytes = 128 * kMiB;
constexpr auto kAboutTheCodedBytes =
    std::to_array<std::string_view>({"Content-Encoding", "Content-Digest", "Repr-Digest", "Digest", "Content-MD5"});

}  // namespace

Replay::Replay(const core::Record& record) : status(record.status) {
  const core::Response response = record.response.value_or(core::Response());
  reason = response.reason.empty() ? http::reason_phrase(status) : response.reason;
  headers.reserve(kUsualHeaderCount);
  core::unpack_headers(response.headers, headers);
  stored_ = response.body;
}

bool Replay::needs_decoding(Headers request) const { return !core::accepts_codings(request, headers); }

void Replay::decode() {
  decoded_ = core::undo_codings(headers, stored_, kMaxDecodedBytes);
  if (decoded_) std::erase_if(headers, [](const Header& each) { return icontains(kAboutTheCodedBytes, each.name); });
}

}  // namespace semel::answer
