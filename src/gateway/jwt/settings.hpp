#pragma once

#include <memory>

#include "http/fetch.hpp"

namespace semel::gateway::jwt {

class KeySet;

/// The `[jwt]` table. docs/settings.md describes it.
struct Settings {
  /// Where the keys are: at `url`, or else in `file`.
  std::optional<http::Url> url;
  std::string file;
  /// Present if the URL needs it.
  std::optional<net::TlsContext> tls;
  /// What the file held when the settings were read.
  std::shared_ptr<const KeySet> keys;
  Duration refresh = 1min;

  std::string issuer;
  std::vector<std::string> audiences;

  [[nodiscard]] bool same_place(const Settings& other) const { return url == other.url && file == other.file; }
};

}  // namespace semel::gateway::jwt
