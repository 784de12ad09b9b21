#pragma once

#include "config/value.hpp"

namespace semel::config {

template <class Target>
struct Setting {
  std::string_view name;
  void (*read)(Target& target, const Value& value);
};

template <class Target>
const Setting<Target>* find_setting(std::span<const Setting<Target>> settings, std::string_view name) {
  const auto found = std::ranges::find(settings, name, &Setting<Target>::name);
  return found == settings.end() ? nullptr : &*found;
}

template <class Target>
std::vector<std::string_view> names_of(std::span<const Setting<Target>> settings,
                                       std::vector<std::string_view> others = {}) {
  for (const Setting<Target>& setting : settings) others.push_back(setting.name);
  return others;
}

/// Suggests the nearest of `names`.
[[noreturn]] void refuse_unknown(const Value& value, const std::vector<std::string_view>& names);

}  // namespace semel::config
