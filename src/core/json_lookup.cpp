#include "core/json_lookup.hpp"

#include "core/json_walk.hpp"

namespace semel::core {
namespace {

using Result = JsonLookup::Result;

struct Finder {
  std::string_view pointer;
  JsonPosition position{};
  JsonLookup lookup{};
  bool seen = false;

  void open(JsonKind kind) { scalar(kind, ""); }
  static void member(std::string_view /*name*/) {}
  static bool close(JsonKind /*kind*/) { return true; }

  bool scalar(JsonKind kind, std::string_view text) {
    if (position.pointer() != pointer) return true;
    if (std::exchange(seen, true)) {
      if (lookup.result != Result::found || lookup.text != text) lookup.result = Result::repeated;
    } else if (kind == JsonKind::string || kind == JsonKind::number) {
      lookup = {Result::found, std::string(text), kind == JsonKind::number};
    } else if (text != "null") {
      lookup.result = Result::not_text;
    }
    return true;
  }
};

struct Skimmer {
  static void open(JsonKind /*kind*/) {}
  static void member(std::string_view /*name*/) {}
  static bool close(JsonKind /*kind*/) { return true; }
  static bool scalar(JsonKind /*kind*/, std::string_view /*text*/) { return true; }
};

}  // namespace

bool is_json_text(std::string_view text) {
  Skimmer skimmer;
  return !text.starts_with('\xEF') && walk_json(text, skimmer, nullptr) == JsonWalk::complete;
}

JsonLookup look_up_json(std::string_view json, std::string_view pointer) {
  Finder finder{pointer};
  const JsonWalk walk = walk_json(json, finder, &finder.position);
  if (walk == JsonWalk::too_deep) return {Result::too_deep, ""};
  if (walk == JsonWalk::invalid && !finder.seen) {
    const std::string name = '"' + std::string(pointer.substr(pointer.rfind('/') + 1)) + '"';
    const size_t start = json.find_first_not_of("\xEF\xBB\xBF \t\r\n");
    const bool seems_json = start != std::string_view::npos && (json[start] == '{' || json[start] == '[');
    if (seems_json && json.find(name) != std::string_view::npos) return {Result::unreadable, ""};
  }
  return finder.lookup;
}

}  // namespace semel::core
