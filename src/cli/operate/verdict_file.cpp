#include "cli/operate/verdict_file.hpp"

#include <boost/json/parse.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <fmt/core.h>

#include "admin/call.hpp"
#include "admin/lookup.hpp"
#include "admin/verdict.hpp"
#include "base/utf8.hpp"
#include "cli/operate/terminal.hpp"
#include "core/id_text.hpp"

namespace semel::cli {
namespace {

namespace json = boost::json;

constexpr size_t kMaxFileBytes = 1 * kGiB;
constexpr size_t kMaxLineBytes = admin::kMaxBodyBytes - (1 * kMiB);
constexpr size_t kMostMistakesShown = 20;
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

/// Windows PowerShell writes UTF-16, with a byte order mark.
std::string as_utf8(std::string bytes, const std::string& file) {
  const bool big_endian = bytes.starts_with("\xfe\xff");
  if (!big_endian && !bytes.starts_with("\xff\xfe")) return bytes;
  std::u16string units;
  for (size_t at = 0; at + 1 < bytes.size(); at += 2) {
    const auto first = static_cast<unsigned char>(bytes[at]);
    const auto second = static_cast<unsigned char>(bytes[at + 1]);
    units += static_cast<char16_t>(big_endian ? (first * 256) + second : (second * 256) + first);
  }
  try {
    return boost::locale::conv::utf_to_utf<char>(units, boost::locale::conv::stop);
  } catch (const boost::locale::conv::conversion_error&) {
    throw Stop(file + " begins as UTF-16, but is damaged. Save it as UTF-8");
  }
}

std::string why_no_object(std::string_view text, const json::error_code& error) {
  if (!is_text(text)) return "it is not UTF-8 text. Save the file as UTF-8";
  if (text.starts_with('[') || trim(before(text, '\r')) == "{" || error == json::error::extra_data) {
    return "each verdict must be an object on one line of its own, as `jq -c` writes them";
  }
  if (error == json::error::syntax) return "it is not JSON, which has double quotes, no comments and no last comma";
  return error ? "it is not JSON: " + error.message() : "it must be a JSON object";
}

std::string read_line(std::string_view text, VerdictLine& line) {
  if (text.size() > kMaxLineBytes) return fmt::format("it is longer than {} MiB", kMaxLineBytes / kMiB);
  json::error_code error;
  json::value parsed = json::parse(text, error);
  if (!parsed.is_object()) return why_no_object(text, error);
  json::object& given = parsed.get_object();
  admin::Verdict verdict;
  if (std::string mistake = admin::read_verdict(given, verdict); !mistake.empty()) return mistake;

  line.id = lower(text_of(given, "id"));
  line.attempt = verdict.attempt;
  line.key = text_of(given, "key");
  line.method = upper(text_of(given, "method"));
  line.path = text_of(given, "path");
  line.size = text.size();
  if (!line.id.empty() && !core::parse_id(line.id)) return std::string(admin::kBadId);
  if (line.id.empty() && line.attempt.empty() && line.key.empty()) return "it needs an id, an attempt or a key";
  for (const std::string_view name : {"outcome", "response", "note"}) {
    if (!given[name].is_null()) line.verdict[name] = std::move(given[name]);
  }
  return "";
}

}  // namespace

void Mistakes::add(size_t line, std::string_view mistake) {
  if (++count_ <= kMostMistakesShown) remark(fmt::format("{}:{}: {}", file_, line, mistake));
}

void Mistakes::throw_if_any() const {
  if (count_ > 0) throw Stop(fmt::format("{} has {}, so nothing was changed", file_, count_of(count_, "mistake")));
}

std::vector<VerdictLine> read_verdict_file(const std::string& file) {
  const std::string whole = as_utf8(read_whole_file(file, kMaxFileBytes), file);
  std::vector<VerdictLine> lines;
  Mistakes mistakes(file);
  size_t number = 0;
  for (std::string_view rest = whole; !rest.empty();) {
    std::string_view text = cut(rest, '\n');
    ++number;
    // Files that were joined have one at the start of each part.
    if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
    if (text.find_first_not_of(" \t\r") == std::string_view::npos) continue;
    const std::string mistake = read_line(trim(text), lines.emplace_back(VerdictLine{number}));
    if (!mistake.empty()) mistakes.add(number, mistake);
  }
  mistakes.throw_if_any();
  if (lines.empty()) remark(file + " has no verdicts.");
  return lines;
}

}  // namespace semel::cli
