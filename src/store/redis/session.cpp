#include "store/redis/session.hpp"

#include <fmt/core.h>

namespace semel::store::redis {
namespace {

bool passes_by_itself(std::string_view error) {
  constexpr auto kCodes = std::to_array<std::string_view>({"LOADING", "BUSY", "MASTERDOWN", "CLUSTERDOWN", "TRYAGAIN"});
  return icontains(kCodes, before(error, ' ')) || error.starts_with("ERR max number of clients");
}

net::Task<Trouble> log_in(Connection& connection, const Login& login) {
  if (login.user.empty() && login.password.empty()) co_return Trouble();
  const Command command =
      login.user.empty() ? Command{"AUTH", login.password} : Command{"AUTH", login.user, login.password};
  const Answer answer = co_await connection.ask(command);
  if (!answer.failed()) co_return Trouble();
  if (answer.lost() || passes_by_itself(answer.error())) co_return trouble_with("AUTH", answer, connection);
  // Only the code, since an error may repeat the command.
  co_return Trouble{fmt::format("it refuses the URL's user name or password ({})", before(answer.error(), ' ')), true};
}

}  // namespace

Trouble trouble_with(std::string_view command, const Answer& answer, const Connection& connection) {
  if (answer.lost()) return {std::string(connection.failure())};
  const std::string error = answer.error();
  if (error.starts_with("NOAUTH")) return {"it needs a password (NOAUTH). Put one into the URL", true};
  return {fmt::format("it refuses {}: {}", command, error), !passes_by_itself(error)};
}

net::Task<Session> open_session(const Context& context, net::Dialler<Connection>& dialler, Role role) {
  net::Dialled<Connection> dialled = co_await dialler.dial(net::after(context.patience()));
  if (!dialled.link) co_return Session{nullptr, {dialled.failure}};
  Connection& connection = *dialled.link;
  connection.start(context.patience());

  const Url& url = context.url;
  const bool own_login = role == Role::sentinel && !url.sentinel_login.password.empty();
  const Login& login = own_login ? url.sentinel_login : url.login;
  Trouble trouble = co_await log_in(connection, login);
  // Sentinels have the master's password about as often as none. Their first command tells if they need another.
  if (role == Role::sentinel && !own_login && trouble.lasting) trouble = {};
  if (trouble) co_return Session{nullptr, trouble};

  if (role == Role::data && url.database != 0) {
    const Command select{"SELECT", std::to_string(url.database)};
    const Answer answer = co_await connection.ask(select);
    if (answer.failed()) co_return Session{nullptr, trouble_with("SELECT", answer, connection)};
  }
  co_return Session{std::move(dialled.link)};
}

}  // namespace semel::store::redis
