// Walks JSON without building it, and with numbers as their text.
#pragma once

#include <string>
#include <vector>

#include <boost/json/basic_parser_impl.hpp>

#include "core/json_limits.hpp"

namespace semel::core {

enum class JsonKind : uint8_t { object, array, string, number, literal };
enum class JsonWalk : uint8_t { complete, invalid, too_deep };

/// The JSON pointer (RFC 6901) of the value that a walk has reached.
class JsonPosition {
 public:
  void open(JsonKind kind) { levels_.push_back({pointer_.size(), 0, kind == JsonKind::array}); }

  void close() {
    pointer_.resize(levels_.back().pointer_size);
    levels_.pop_back();
  }

  void enter_member(std::string_view name) {
    enter();
    for (const char c : name) {
      if (c == '~' || c == '/') {
        pointer_ += c == '~' ? "~0" : "~1";
      } else {
        pointer_ += c;
      }
    }
  }

  void begin_value() {
    if (levels_.empty() || !levels_.back().is_array) return;
    enter();
    pointer_ += std::to_string(levels_.back().next_index++);
  }

  [[nodiscard]] std::string_view pointer() const { return pointer_; }

 private:
  struct Level {
    size_t pointer_size;
    size_t next_index;
    bool is_array;
  };

  void enter() {
    pointer_.resize(levels_.back().pointer_size);
    pointer_ += '/';
  }

  std::string pointer_;
  std::vector<Level> levels_;
};

/// Adapts Boost.JSON's callbacks to a visitor with `open(kind)`, `member(name)`, `scalar(kind, text)` and
/// `close(kind)`. The last two return false to stop. `position`, if given, is kept up to date.
template <class Visitor>
class JsonEvents {
  using Code = boost::json::error_code;
  using View = boost::json::string_view;

 public:
  // NOLINTBEGIN(readability-identifier-naming, readability-named-parameter): Boost.JSON's names
  static constexpr size_t max_array_size = SIZE_MAX;
  static constexpr size_t max_object_size = SIZE_MAX;
  static constexpr size_t max_string_size = SIZE_MAX;
  static constexpr size_t max_key_size = SIZE_MAX;

  JsonEvents(Visitor& visitor, JsonPosition* position) : visitor_(visitor), position_(position) {}

  bool on_object_begin(Code&) { return open(JsonKind::object); }
  bool on_array_begin(Code&) { return open(JsonKind::array); }
  bool on_object_end(size_t, Code& error) { return go_on(close(JsonKind::object), error); }
  bool on_array_end(size_t, Code& error) { return go_on(close(JsonKind::array), error); }

  bool on_key(View last, size_t, Code&) {
    const std::string_view name = joined(last);
    if (position_ != nullptr) position_->enter_member(name);
    visitor_.member(name);
    parts_.clear();
    return true;
  }

  bool on_string(View last, size_t, Code& error) { return scalar(JsonKind::string, last, error); }
  bool on_int64(int64_t, View last, Code& error) { return scalar(JsonKind::number, last, error); }
  bool on_uint64(uint64_t, View last, Code& error) { return scalar(JsonKind::number, last, error); }
  bool on_double(double, View last, Code& error) { return scalar(JsonKind::number, last, error); }
  bool on_bool(bool value, Code& error) { return scalar(JsonKind::literal, value ? "true" : "false", error); }
  bool on_null(Code& error) { return scalar(JsonKind::literal, "null", error); }

  bool on_key_part(View part, size_t, Code&) { return add_part(part); }
  bool on_string_part(View part, size_t, Code&) { return add_part(part); }
  bool on_number_part(View part, Code&) { return add_part(part); }

  static bool on_document_begin(Code&) { return true; }
  static bool on_document_end(Code&) { return true; }
  static bool on_comment_part(View, Code&) { return true; }
  static bool on_comment(View, Code&) { return true; }
  // NOLINTEND(readability-identifier-naming, readability-named-parameter)

 private:
  static bool go_on(bool wanted, Code& error) {
    if (!wanted) error = boost::json::error::syntax;
    return wanted;
  }

  bool add_part(std::string_view part) {
    parts_ += part;
    return true;
  }

  std::string_view joined(std::string_view last) { return parts_.empty() ? last : std::string_view(parts_ += last); }

  bool open(JsonKind kind) {
    if (position_ != nullptr) position_->begin_value();
    visitor_.open(kind);
    if (position_ != nullptr) position_->open(kind);
    return true;
  }

  bool close(JsonKind kind) {
    if (position_ != nullptr) position_->close();
    return visitor_.close(kind);
  }

  bool scalar(JsonKind kind, std::string_view last, Code& error) {
    if (position_ != nullptr) position_->begin_value();
    const bool wanted = visitor_.scalar(kind, joined(last));
    parts_.clear();
    return go_on(wanted, error);
  }

  Visitor& visitor_;
  JsonPosition* position_;
  std::string parts_;
};

template <class Visitor>
JsonWalk walk_json(std::string_view text, Visitor& visitor, JsonPosition* position) {
  // A parser may skip a byte order mark (RFC 8259, 8.1), and Windows tools write one.
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  boost::json::parse_options options;
  options.max_depth = kMaxJsonDepth;
  boost::json::basic_parser<JsonEvents<Visitor>> parser(options, visitor, position);
  boost::json::error_code error;
  const size_t used = parser.write_some(false, text.data(), text.size(), error);
  if (!error && used == text.size()) return JsonWalk::complete;
  // Brackets that never close are not JSON at any depth.
  const bool closes = error == boost::json::error::too_deep &&
                      std::string_view("]}").find(text[text.find_last_not_of(" \t\r\n")]) != std::string_view::npos;
  return closes ? JsonWalk::too_deep : JsonWalk::invalid;
}

}  // namespace semel::core
