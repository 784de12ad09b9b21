#pragma once

#include "net/dialler.hpp"
#include "store/redis/connection.hpp"
#include "store/redis/layout.hpp"
#include "store/redis/url.hpp"
#include "store/remote.hpp"

namespace semel::store::redis {

/// What all loops' connections to one store share.
struct Context : Pinned {
  Context(Url given_url, RemoteOptions given_options) : url(std::move(given_url)), options(std::move(given_options)) {}

  /// A very short `store_timeout` is for callers. Connections that broke as quickly could never be set up.
  [[nodiscard]] Duration patience() const { return std::max<Duration>(options.timeout, 500ms); }

  const Url url;
  const RemoteOptions options;
  const KeyNames names{options.space};
  Reporter reporter{options};
};

/// Why a server cannot be used.
struct Trouble {
  std::string text{};
  /// It will not pass until someone changes a setting.
  bool lasting = false;

  explicit operator bool() const { return !text.empty(); }
};

/// For a command that failed, and that a fit server would have answered.
Trouble trouble_with(std::string_view command, const Answer& answer, const Connection& connection);

struct Session {
  std::shared_ptr<Connection> connection;
  /// Why there is no connection.
  Trouble trouble{};
};

enum class Role : uint8_t { data, sentinel };

/// Connects, logs in, and selects the database.
net::Task<Session> open_session(const Context& context, net::Dialler<Connection>& dialler, Role role);

}  // namespace semel::store::redis
