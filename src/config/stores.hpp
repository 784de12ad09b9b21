// A store's address is an absolute directory or a URL. A URL may hold a password.
#pragma once

#include "config/value.hpp"

namespace semel::config {

enum class StoreKind : uint8_t { embedded, memory, redis, postgres };

std::string read_store(const Value& value);

StoreKind store_kind(std::string_view address);

inline bool can_hold_jobs(std::string_view address) {
  return store_kind(address) == StoreKind::embedded || store_kind(address) == StoreKind::postgres;
}

/// The address without its secrets. No other form of it may be shown.
std::string store_name(const std::string& address);

}  // namespace semel::config
