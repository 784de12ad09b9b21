#pragma once

#include "config/value.hpp"

namespace semel::config {

template <class Target>
struct Setting {
  std::string_view name;
  void (*read)(Target& target, const Value& value);
};

/// Those of `[defaults]` and `[[route]]`, apart from `path`.
std::span<const Setting<gateway::Route>> route_settings();

core::Segments read_path_pattern(const Value& value);

/// For a setting that is named in advance, so that it is never silently ignored.
[[noreturn]] void refuse_unsupported(const Value& value);

}  // namespace semel::config
