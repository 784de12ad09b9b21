#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace semel::core {

/// One spelling for all that RFC 3986, 6.2.2 calls the same path: escapes normalised, dot segments removed.
std::string normalize_path(std::string_view path);

/// Decodes every valid `%XX`, and leaves the rest as it is.
std::string decode_escapes(std::string_view text);

/// A path as routes see it: decoded, in lower case, with no empty or dot segments.
using Segments = std::vector<std::string>;

Segments route_segments(std::string_view path);

/// The same as the most forgiving frameworks read it: `%2F` and `\` also separate, and `;parameters` are dropped.
/// Nothing if that makes no difference.
std::optional<Segments> lenient_route_segments(std::string_view path);

/// `*` is one segment, and a final `**` is the rest, which may be nothing.
bool matches(const Segments& pattern, const Segments& path);

}  // namespace semel::core
