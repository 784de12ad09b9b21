// The input is a `Sample` whose first line is a path. All that names an operation or its caller is read from it.
#include <ranges>

#include <boost/json/parse.hpp>

#include "core/caller.hpp"
#include "core/coding.hpp"
#include "core/key.hpp"
#include "core/path.hpp"
#include "core/trace.hpp"
#include "core/trace_state.hpp"
#include "sample.hpp"
#include "targets.hpp"

namespace semel::fuzz {
namespace {

using core::KeySearch;
using core::Source;
using Result = KeySearch::Result;

std::string key_in(const Lines& headers) { return core::find_key({}, headers, "").key.canonical; }

void check_spellings(const core::Key& key) {
  const std::string& text = key.canonical;
  require(!text.empty() && text.size() <= 255 && std::ranges::all_of(text, is_printable), "a key is as documented");
  std::string quoted = "\"";
  for (const char c : text) quoted += c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
  quoted += '"';
  require(key_in({{core::kKeyHeader, quoted}}) == text, "a quoted key is the same key");
  require(iequals(key.as_sent, text) || iequals(key.as_sent, quoted), "a key has no third spelling");
  const std::string capitals = upper(quoted);
  require((key_in({{core::kKeyHeader, capitals}}) == text) == (core::is_uuid(text) || capitals == quoted),
          "letter case counts in all keys but UUIDs");
  require(std::ranges::count(core::canonical_keys(key.as_sent), text) == 1, "an operator finds a key as it was sent");
}

void check_header_key(const Lines& headers) {
  const KeySearch search = core::find_key({}, headers, "");
  const bool has_line = find_header(headers, core::kKeyHeader) || find_header(headers, core::kOtherKeyHeader);
  require((search.result != Result::missing) == has_line, "a key header is never overlooked");
  require(key_in({headers.rbegin(), headers.rend()}) == search.key.canonical, "the order of lines picks no key");
  if (search.result == Result::found) check_spellings(search.key);
}

void check_body_key(const Sample& sample) {
  core::Policy policy;
  policy.key = {{Source::Kind::json, "/a~1b/0/id"}};
  policy.max_request = 64 * kKiB;
  const KeySearch search = core::find_key(policy, sample.headers, sample.body);
  if (search.result == Result::found) check_spellings(search.key);

  boost::json::error_code error;
  const boost::json::value whole = boost::json::parse(sample.body, error);
  const boost::json::value* id = error ? nullptr : whole.find_pointer(policy.key[0].name, error);
  if (id == nullptr || id->is_null() || core::is_coded(sample.headers)) return;
  require(search.result != Result::missing, "a key that an API would find in the body is never overlooked");
  require(search.result != Result::found || !id->is_string() || search.key.as_sent == id->get_string(),
          "the key is the one that an API would find");
}

/// The decoded segments, with the dots done as RFC 3986, 5.2.4 has it.
std::vector<std::string> meaning_of(std::string_view path) {
  std::vector<std::string> segments;
  path.remove_prefix(1);
  for (bool last = false; !last;) {
    last = path.find('/') == std::string_view::npos;
    const std::string segment = core::decode_escapes(cut(path, '/'));
    const bool dots = segment == "." || segment == "..";
    if (segment == ".." && !segments.empty()) segments.pop_back();
    if (!dots || last) segments.push_back(dots ? "" : segment);
  }
  return segments;
}

void check_path(const std::string& path) {
  const std::string normal = core::normalize_path(path);
  require(core::normalize_path(normal) == normal, "a normal path stays as it is");
  require(meaning_of(normal) == meaning_of(path), "a normal path means what the path did");
  core::Segments expected;
  for (const std::string& segment : meaning_of(path)) {
    if (!segment.empty()) expected.push_back(lower(segment));
  }
  require(core::route_segments(path) == expected, "routes see the path's segments");
  require(core::route_segments(upper(path) + "/") == expected, "no spelling dodges a route");
  for (const std::string& segment : core::lenient_route_segments(path).value_or(core::Segments())) {
    require(!segment.empty() && segment != ".." && segment.find_first_of("/\\;") == std::string::npos,
            "a lenient reading leaves no separator");
  }
}

void check_credentials(const Lines& headers) {
  const auto hash = [](const Lines& lines) {
    return core::hash_credentials({}, {}, find_header(lines, "Host").value_or(""), lines);
  };
  const core::ShortDigest base = hash(headers);
  for (const Header& harmless : Lines{{"User-Agent", "x"}, {core::kKeyHeader, "k"}, {"Cookie", "_ga=1; csrftoken=2"}}) {
    require(hash(with(headers, harmless)) == base, "a harmless header changes no caller");
  }
  for (const Header& more : Lines{{"Authorization", ""}, {"X-Api-Key", "k"}, {"X-Forwarded-Host", "b.example"}}) {
    require(hash(with(headers, more)) != base, "another credential is another caller");
  }
  require(find_header(headers, "Authorization") || hash(with(headers, {"Cookie", "sid=1"})) != base,
          "with no token, another cookie is another caller");

  Lines sorted = headers;
  std::ranges::stable_sort(sorted, std::greater(), [](const Header& header) { return lower(header.name); });
  require(hash(sorted) == base, "the order of differently named headers does not count");
  Lines cookies;
  for (const Header& header : headers) {
    if (!header.is("Cookie")) cookies.push_back(header);
  }
  for (const Header& header : headers | std::views::reverse) {
    if (header.is("Cookie")) for_each_item(header.value, ';', [&](auto one) { cookies.push_back({"cookie", one}); });
  }
  require(hash(cookies) == base, "cookies count in any order, and on any number of lines");
}

void check_named_caller(const Lines& headers) {
  core::Policy policy;
  policy.caller = {{Source::Kind::header, "X-Org"}, {Source::Kind::cookie, "sid"}};
  const std::optional<std::string> caller = core::name_caller(policy, headers);
  if (!caller) return;
  Unpacker parts(*caller);
  const std::string_view org = parts.text();
  for (const Header& header : headers) require(!header.is("X-Org") || header.value == org, "a caller has one name");
  const std::string other = "sid=x" + std::string(parts.text());
  require(!core::name_caller(policy, with(headers, {"Cookie", other})), "two values name no caller");
}

bool is_traceparent(std::string_view text) {
  constexpr std::string_view kShape = "00-00000000000000000000000000000000-0000000000000000-00";
  const auto fits = [](char c, char shape) { return shape == '-' ? c == '-' : is_digit(c) || (c >= 'a' && c <= 'f'); };
  if (!std::ranges::equal(text.substr(0, kShape.size()), kShape, fits)) return false;
  if (text.size() > kShape.size() && (text.starts_with("00") || text[kShape.size()] != '-')) return false;
  return !text.starts_with("ff") && text.substr(3, 32) != kShape.substr(3, 32) &&
         text.substr(36, 16) != kShape.substr(36, 16);
}

void check_trace(const Lines& headers) {
  const std::string_view line = find_header(headers, core::kTraceParentHeader).value_or("");
  const auto lines = std::ranges::count_if(headers, [](const Header& each) { return each.is("traceparent"); });
  const std::optional<core::Trace> trace = core::find_traceparent(headers);
  require(trace.has_value() == (lines == 1 && is_traceparent(line)), "a traceparent is read as W3C has it");
  if (trace) {
    const std::string written = core::format_traceparent(*trace);
    require(written.substr(2, 51) == line.substr(2, 51), "a trace keeps its ids");
    require(core::find_traceparent(Lines{{"traceparent", written}}) == trace, "a written traceparent is read again");
  }
  const std::string state = core::joined_tracestate(headers);
  require(state.size() <= 512 && core::joined_tracestate(Lines{{"tracestate", state}}) == state,
          "a tracestate is bounded, and the next hop keeps it");
}

}  // namespace

void check_keys(std::string_view input) {
  const Sample sample(input);
  check_path("/" + std::string(sample.first_line));
  check_header_key(sample.headers);
  check_body_key(sample);
  check_credentials(sample.headers);
  check_named_caller(sample.headers);
  check_trace(sample.headers);
}

}  // namespace semel::fuzz
