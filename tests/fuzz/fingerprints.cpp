// The input is a `Sample` whose first line is a query, and whose `Ignore` lines are JSON pointers. Its body is read as
// each media type, beside a near miss: the two must have one fingerprint exactly when they mean the same.
#include <ranges>

#include <zlib.h>

#include "core/coding.hpp"
#include "core/fingerprint.hpp"
#include "core/path.hpp"
#include "plain_json.hpp"
#include "sample.hpp"
#include "targets.hpp"

namespace semel::fuzz {
namespace {

using core::Policy;
using Print = std::optional<core::Digest>;

Print print_of(const Policy& policy, std::string_view type, std::string_view body) {
  return core::fingerprint(policy, {}, {"", Lines{{"Content-Type", type}}, body});
}

/// With one byte dropped, doubled, moved or replaced.
std::string near_miss(std::string_view original, Dice& dice) {
  std::string text(original);
  if (text.empty()) return " ";
  const size_t at = dice.below(text.size());
  const size_t other = dice.below(text.size());
  switch (dice.below(5)) {
    case 0: return text.erase(at, 1);
    case 1: return text.insert(at, 1, text[at]);
    case 2: std::swap(text[at], text[(at + 1) % text.size()]); break;
    case 3: text[at] = text[other]; break;
    default: text[at] ^= 1;
  }
  return text;
}

void check_json(const Policy& policy, std::string_view body, std::string_view missed) {
  const auto print = [&](std::string_view text) { return print_of(policy, "application/json", text); };
  const Print base = print(body);
  PlainJson plain;
  const std::optional<std::string> value = plain.respell(body, policy.ignore);
  const std::optional<std::string> missed_value = plain.respell(missed, policy.ignore);
  if (plain.met_a_limit()) return;
  require(base.has_value(), "only what is too deep has no fingerprint");
  require(base == print(value.value_or(std::string(body))), "equal JSON values have one fingerprint");
  require((base == print(" " + std::string(body))) == value.has_value() || body.starts_with('\xEF'),
          "what is not JSON is compared as bytes");
  require((base == print(missed)) == (body == missed || (value && value == missed_value)),
          "unequal JSON values never have one fingerprint");
}

/// The same fields with the names in falling order.
std::string reordered(std::string_view text) {
  std::map<std::string, std::string> by_name;
  while (!text.empty()) {
    const std::string_view field = cut(text, '&');
    std::string name(before(field, '='));
    std::ranges::replace(name, '+', ' ');
    by_name[core::decode_escapes(name)].append(field).append("&");
  }
  std::string result;
  for (const auto& [name, fields] : by_name | std::views::reverse) result += fields;
  return result;
}

void check_fields(std::string_view text, std::string_view missed, const auto& print) {
  const Print base = print(text);
  const std::string same = reordered(text);
  require(base == print(same), "the order of differently named fields does not count");
  require((base == print(missed)) == (same == reordered(missed)), "all else in the fields counts");
}

void check_multipart(std::string_view body, std::string_view missed) {
  const auto print = [](std::string_view text) { return print_of({}, "multipart/mixed; boundary=b", text); };
  require(body == missed || print(body) != print(missed), "each byte of a part counts");

  // Its lines are the parts of a body that is sure to be well formed.
  const auto joined_by = [&](std::string_view boundary) {
    std::string text;
    for (std::string_view rest = body; !rest.empty();)
      text += fmt::format("--{}\r\n.{}\r\n", boundary, cut(rest, '\n'));
    return print_of({}, fmt::format("multipart/form-data; boundary=\"{}\"", boundary),
                    fmt::format("{}--{}--", text, boundary));
  };
  require(joined_by("a") == joined_by("--other one"), "a multipart boundary does not count");
}

std::string gzipped(std::string text) {
  constexpr int kSmallestGzipWindow = 16 + 9;
  z_stream stream{};
  deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, kSmallestGzipWindow, 1, Z_DEFAULT_STRATEGY);
  std::string bytes(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = static_cast<uInt>(text.size());
  stream.next_out = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_out = static_cast<uInt>(bytes.size());
  deflate(&stream, Z_FINISH);
  bytes.resize(stream.total_out);
  deflateEnd(&stream);
  return bytes;
}

void check_codings(Policy policy, const Sample& sample, std::string_view missed) {
  const auto print = [&](const Lines& headers, std::string_view body) {
    return core::fingerprint(policy, {}, {sample.first_line, headers, body});
  };
  const Print base = print(sample.headers, sample.body);
  Lines bare = sample.headers;
  std::erase_if(bare, [](const Header& header) { return header.is("Content-Encoding"); });
  if (!core::is_coded(sample.headers)) {
    require(sample.body.size() > policy.max_request ||
                base == print(with(bare, {"Content-Encoding", "gzip"}), gzipped(std::string(sample.body))),
            "gzip around a body does not count");
  } else if (const auto decoded = core::undo_codings(sample.headers, sample.body, policy.max_request)) {
    require(decoded->size() <= policy.max_request, "no body inflates past max_request");
    require(base == print(bare, *decoded), "a coded body counts as what it holds");
  } else {
    require(base != print(bare, sample.body), "a coding that cannot be undone counts");
  }
  policy.fingerprint = core::FingerprintMode::bytes;
  require((print(sample.headers, sample.body) == print(sample.headers, missed)) == (sample.body == missed),
          "\"bytes\" compares the raw body");
}

}  // namespace

void check_fingerprints(std::string_view input) {
  const Sample sample(input);
  Policy policy;
  policy.max_request = 128 * kKiB;
  for (const Header& header : sample.headers) {
    if (header.is("Ignore")) policy.ignore.emplace_back(header.value);
  }
  Dice dice(input);
  const std::string missed = near_miss(sample.body, dice);

  check_json(policy, sample.body, missed);
  check_fields(sample.body, missed,
               [](std::string_view body) { return print_of({}, "application/x-www-form-urlencoded", body); });
  check_fields(sample.first_line, near_miss(sample.first_line, dice),
               [](std::string_view query) { return core::fingerprint({}, {}, {query, {}, ""}); });
  check_multipart(sample.body, missed);
  check_codings(policy, sample, missed);
}

}  // namespace semel::fuzz
