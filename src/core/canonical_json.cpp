// The canonical form is part of the stored format:
//
//   string   " characters END         END is 0xff, which UTF-8 never uses
//   number   # [-] digits [e power]   without leading or trailing zeros; zero is just #
//   literal  t, f or n
//   array    [ values ]               an ignored element is _
//   object   { members }              each is a string and a value, sorted by name
//            h digest                 the SHA-256 of the members, if they are long
//
// Hashing long objects early keeps the copying linear however deeply they nest.
#include "core/canonical_json.hpp"

#include <algorithm>
#include <charconv>

#include <boost/container/small_vector.hpp>
#include <boost/endian/conversion.hpp>

#include "base/buffer.hpp"
#include "core/json_walk.hpp"

namespace semel::core {
namespace {

constexpr size_t kLongestInlineObject = 1024;
constexpr std::string_view kEnd = "\xff";

class Canonicalizer {
 public:
  Canonicalizer(size_t input_size, std::span<const std::string> ignore) : ignore_(ignore) { out_.room(input_size); }

  JsonPosition* position() { return ignore_.empty() ? nullptr : &position_; }
  [[nodiscard]] std::string_view result() const { return out_.view(); }

  void open(JsonKind kind) {
    levels_.push_back({out_.size(), members_.size(), kind});
    put(kind == JsonKind::object ? '{' : '[');
  }

  void member(std::string_view name) {
    std::array<unsigned char, 8> prefix{};
    std::copy_n(name.begin(), std::min(name.size(), prefix.size()), prefix.begin());
    members_.push_back({boost::endian::load_big_u64(prefix.data()), out_.size(), name.size(), 0});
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
    const bool negative = text.starts_with('-');
    text.remove_prefix(negative ? 1 : 0);
    char* const start = out_.room(text.size() + 24).data();
    char* const digits = start + (negative ? 2 : 1);
    char* end = digits;
    int64_t power = 0;
    bool in_fraction = false;
    for (; !text.empty() && text[0] != 'e' && text[0] != 'E'; text.remove_prefix(1)) {
      if (text[0] == '.') {
        in_fraction = true;
        continue;
      }
      if (text[0] != '0' || end != digits) *end++ = text[0];
      if (in_fraction) --power;
    }
    if (!text.empty()) {
      int32_t exponent = 0;
      if (std::from_chars(text.begin() + (text[1] == '+' ? 2 : 1), text.end(), exponent).ec != std::errc())
        return false;
      power += exponent;
    }
    for (; end != digits && end[-1] == '0'; --end) ++power;

    start[0] = '#';
    if (end == digits) {
      end = start + 1;
    } else {
      if (negative) start[1] = '-';
      if (power != 0) {
        *end = 'e';
        end = std::to_chars(end + 1, end + 21, power).ptr;
      }
    }
    out_.commit(static_cast<size_t>(end - start));
    return true;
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
    }
  }

  /// False if a name is repeated.
  bool close_object(const Level& level) {
    const std::span members(members_.data() + level.first_member, members_.size() - level.first_member);
    const std::string_view out = out_.view();
    const auto name = [&](const Member& member) { return out.substr(member.start + 1, member.name_size); };
    const auto less = [&](const Member& a, const Member& b) {
      return a.prefix != b.prefix ? a.prefix < b.prefix : name(a) < name(b);
    };
    std::sort(members.begin(), members.end(), less);
    if (std::adjacent_find(members.begin(), members.end(), std::not_fn(less)) != members.end()) return false;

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
  boost::container::small_vector<Level, 16> levels_;
  boost::container::small_vector<Member, 32> members_;
};

}  // namespace

JsonHashed hash_json(std::string_view json, std::span<const std::string> ignore, Sha256& hash) {
  Canonicalizer canonical(json.size(), ignore);
  const JsonWalk walk = walk_json(json, canonical, canonical.position());
  if (walk != JsonWalk::complete) return walk == JsonWalk::too_deep ? JsonHashed::too_deep : JsonHashed::not_json;
  hash.append(canonical.result());
  return JsonHashed::yes;
}

}  // namespace semel::core
