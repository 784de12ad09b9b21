#include "cli/operate/verdict_targets.hpp"

#include <fmt/core.h>

#include "cli/operate/listing.hpp"
#include "cli/operate/terminal.hpp"
#include "core/key.hpp"
#include "core/operation.hpp"

namespace semel::cli {
namespace {

namespace json = boost::json;

/// How the ids of the line's key can begin.
std::vector<std::string> prefixes_for(const VerdictLine& line, std::string_view space) {
  std::vector<std::string> prefixes = core::canonical_keys(line.key);
  for (std::string& each : prefixes) each = to_hex(as_text(core::key_prefix(space, each)));
  return prefixes;
}

/// All that are in doubt now. One listing serves any number of lines, where a search for each key would scan Redis
/// once for each.
class Doubts {
 public:
  explicit Doubts(AdminClient& client) {
    Progress progress("Listing doubts", 0);
    for_each_page(client, "/api/keys", {{"state", "in-doubt"}}, [&](const json::array& items) {
      for (const json::value& item : items) {
        const json::object& record = item.as_object();
        by_id_[text_of(record, "id")] = {text_of(record, "method"), text_of(record, "path")};
        id_by_attempt_[text_of(record, "attempt")] = text_of(record, "id");
      }
      progress.show(by_id_.size());
    });
  }

  [[nodiscard]] std::vector<std::string> named_by(const VerdictLine& line, std::string_view space) const {
    std::vector<std::string> ids;
    if (const auto found = id_by_attempt_.find(line.attempt); found != id_by_attempt_.end())
      ids.push_back(found->second);
    if (!line.attempt.empty()) return ids;
    for (const std::string& prefix : prefixes_for(line, space)) {
      for (auto each = by_id_.lower_bound(prefix); each != by_id_.end() && each->first.starts_with(prefix); ++each) {
        const auto& [method, path] = each->second;
        if ((line.method.empty() || line.method == method) && (line.path.empty() || line.path == path)) {
          ids.push_back(each->first);
        }
      }
    }
    return ids;
  }

 private:
  std::map<std::string, std::pair<std::string, std::string>> by_id_;
  std::map<std::string, std::string> id_by_attempt_;
};

bool say_the_same(const json::object& one, const json::object& other) {
  return one.at("outcome") == other.at("outcome") &&
         (!one.contains("response") || one.at("response") == other.at("response"));
}

}  // namespace

void find_doubts(AdminClient& client, std::vector<VerdictLine>& lines, Mistakes& mistakes) {
  const std::string space = text_of(client.get("/api/info"), "namespace");
  std::optional<Doubts> doubts;
  for (VerdictLine& line : lines) {
    if (line.id.empty()) {
      if (!doubts) doubts.emplace(client);
      const std::vector<std::string> ids = doubts->named_by(line, space);
      if (ids.size() == 1) line.id = ids.front();
      if (ids.size() > 1) {
        mistakes.add(line.number, fmt::format("{} doubts have this key. Add the attempt or the id", ids.size()));
      }
    }
    const auto begins_id = [&](const std::string& prefix) { return line.id.starts_with(prefix); };
    if (!line.id.empty() && !line.key.empty() && std::ranges::none_of(prefixes_for(line, space), begins_id)) {
      mistakes.add(line.number, "its key is not that of the operation which its id or attempt names");
    }
  }
}

void drop_repeats(std::vector<VerdictLine>& lines, Mistakes& mistakes) {
  std::vector<VerdictLine> kept;
  std::multimap<std::string, size_t> kept_by_id;
  for (VerdictLine& line : lines) {
    const auto [first, last] = kept_by_id.equal_range(line.id);
    const auto twin = std::find_if(first, last, [&](const auto& each) {
      const std::string& attempt = kept[each.second].attempt;
      return attempt.empty() || line.attempt.empty() || attempt == line.attempt;
    });
    if (twin == last) {
      if (!line.id.empty()) kept_by_id.emplace(line.id, kept.size());
      kept.push_back(std::move(line));
    } else if (VerdictLine& earlier = kept[twin->second]; !say_the_same(earlier.verdict, line.verdict)) {
      mistakes.add(line.number, fmt::format("it contradicts line {}", earlier.number));
    } else if (earlier.attempt.empty()) {
      earlier.attempt = line.attempt;
    }
  }
  lines = std::move(kept);
}

}  // namespace semel::cli
