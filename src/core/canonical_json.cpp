// The canonical form is part of the stored format:
//
//   string   " characters END         END is 0xff, which UTF-8 never uses
//   number   # spelling               see canonical_number.hpp
//   literal  t, f or n
//   array    [ values ]               an ignored element is _
//            ( digest values ]        whenever it has grown long, its SHA-256 so far takes its place
//   object   { members }              each is a string and a value, sorted by name
//            h digest                 the SHA-256 of the members, if they are long
//
// Hashing early keeps the work in the cache, and the copying linear however deeply values nest.
#include "core/canonical_json.hpp"

#include <algorithm>

#include <boost/container/small_vector.hpp>
#include <boost/endian/conversion.hpp>

#include "base/buffer.hpp"
#include "core/canonical_number.hpp"
#include "core/json_walk.hpp"

namespace semel::core {
namespace {

constexpr size_t kLongestInlineObject = 1024;
constexpr size_t kLongestUnfoldedArray = 8192;
constexpr std::string_view kEnd = "\xff";

class Canonicalizer {
 public:
  explicit Canonicalizer(std::span<const std::string> ignore) : ignore_(ignore) {}

  JsonPosition* position() { return ignore_.empty() ? nullptr : &position_; }
  [[nodiscard]] std::string_view result() const { return out_.view(); }

  void open(JsonKind kind) {
    levels_.push_back({out_.size(), members_.size(), kind});
    put(kind == JsonKind::object ? '{' : '[');
  }

  void member(std::string_view name) {
    members_.push_back({0, out_.size(), name.size(), 0});
    put_string(name);
  }

  bool scalar(JsonKind kind, std::string_view text) {
    const size_t start = out_.size();
    if (kind == JsonKind::string) {
      put_string(text);
    } else if (kind == JsonKind::literal) {
      put(text[0]);
    } else if (!put_number(text)) {
      return false;
    }
    end_value(start);
    return true;
  }

  bool close(JsonKind kind) {
    const Level level = levels_.back();
    levels_.pop_back();
    if (kind == JsonKind::array) {
      put(']');
    } else if (!close_object(level)) {
      return false;
    }
    end_value(level.start);
    return true;
  }

 private:
  struct Level {
    size_t start;
    size_t first_member;
    JsonKind kind;
  };

  struct Member {
    /// The name's first bytes, which settle most comparisons.
    uint64_t prefix;
    size_t start;
    size_t name_size;
    size_t end;
  };

  void put(char c) { out_.append(std::string_view(&c, 1)); }

  void put_string(std::string_view text) { out_.append("\"", text, kEnd); }

  bool put_number(std::string_view text) {
    const std::optional<std::string_view> canonical = canonical_number(text, respelled_);
    if (canonical) out_.append("#", *canonical);
    return canonical.has_value();
  }

  void end_value(size_t start) {
    const bool ignored = !ignore_.empty() && std::ranges::find(ignore_, position_.pointer()) != ignore_.end();
    const bool in_object = !levels_.empty() && levels_.back().kind == JsonKind::object;
    if (ignored && in_object) {
      out_.truncate(members_.back().start);
      members_.pop_back();
    } else if (ignored) {
      out_.truncate(start);
      put('_');
    } else if (in_object) {
      members_.back().end = out_.size();
    } else if (!levels_.empty() && out_.size() - levels_.back().start > kLongestUnfoldedArray) {
      fold_array(levels_.back().start);
    }
  }

  void fold_array(size_t start) {
    Sha256 hash;
    hash.append(out_.view().substr(start));
    out_.truncate(start);
    out_.append("(", as_text(hash.finish()));
  }

  /// False if a name is repeated.
  bool close_object(const Level& level) {
    const std::span members(members_.data() + level.first_member, members_.size() - level.first_member);
    out_.room(sizeof(uint64_t));  // So that a whole word can be read at the last name too.
    const std::string_view out = out_.view();
    for (Member& member : members) {
      const auto* word = reinterpret_cast<const unsigned char*>(out.data() + member.start + 1);
      const uint64_t beyond_name = member.name_size < sizeof(uint64_t) ? UINT64_MAX >> (8 * member.name_size) : 0;
      member.prefix = boost::endian::load_big_u64(word) & ~beyond_name;
    }
    const auto name = [&](const Member& member) { return out.substr(member.start + 1, member.name_size); };
    const auto less = [&](const Member& a, const Member& b) {
      return a.prefix != b.prefix ? a.prefix < b.prefix : name(a) < name(b);
    };
    std::ranges::sort(members, less);
    if (std::ranges::adjacent_find(members, std::not_fn(less)) != members.end()) return false;

    const auto append_sorted = [&](auto& output) {
      for (const Member& member : members) output.append(out.substr(member.start, member.end - member.start));
    };
    out_.truncate(level.start);
    if (out.size() - level.start > kLongestInlineObject) {
      Sha256 hash;
      append_sorted(hash);
      out_.append("h", as_text(hash.finish()));
    } else {
      sorted_.clear();
      append_sorted(sorted_);
      out_.append("{", sorted_.view(), "}");
    }
    members_.resize(level.first_member);
    return true;
  }

  std::span<const std::string> ignore_;
  JsonPosition position_;
  Buffer out_;
  Buffer sorted_;
  std::string respelled_;
  boost::container::small_vector<Level, 16> levels_;
  boost::container::small_vector<Member, 32> members_;
};

}  // namespace

JsonHashed hash_json(std::string_view json, std::span<const std::string> ignore, Sha256& hash) {
  Canonicalizer canonical(ignore);
  const JsonWalk walk = walk_json(json, canonical, canonical.position());
  if (walk != JsonWalk::complete) return walk == JsonWalk::too_deep ? JsonHashed::too_deep : JsonHashed::not_json;
  hash.append(canonical.result());
  return JsonHashed::yes;
}

}  // namespace semel::core
