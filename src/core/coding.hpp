// Content codings (RFC 9110, 8.4): gzip, deflate, br and zstd.
#pragma once

#include <optional>
#include <string>

#include "base/header.hpp"

namespace semel::core {

/// Whether a message with these headers has a content coding.
bool is_coded(Headers headers);

/// The body without its codings. Nothing if it has none, has one that is unknown, is damaged, or would pass `limit`.
std::optional<std::string> undo_codings(Headers headers, std::string_view body, size_t limit);

/// Whether the request accepts every coding of the response. One without `Accept-Encoding` is taken to accept none,
/// as such clients, curl among them, do not decode.
bool accepts_codings(Headers request, Headers response);

}  // namespace semel::core
