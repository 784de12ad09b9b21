#include "gateway/jwt/key_keeper.hpp"

#include <fmt/core.h>

#include "gateway/jwt/key_set.hpp"
#include "net/backoff.hpp"
#include "net/offload.hpp"

namespace semel::gateway::jwt {
namespace {

/// The least time between two readings, however many tokens name unknown keys.
constexpr Duration kUrlRest = 1s;
constexpr Duration kFileRest = 100ms;
/// A file is read and not watched, since Kubernetes changes it by swapping a link further up its path.
constexpr Duration kFileRefresh = 1s;

net::Task<http::Fetched> read_from_url(http::Client& client, const http::Url& url) {
  const http::Ask ask{.headers = {{"Accept", "application/jwk-set+json, application/json"}},
                      .max_response_bytes = kMaxKeySetBytes};
  http::Fetched read = co_await http::fetch(client, url, ask, net::after(kMaxFetchTime));
  if (read.failure.empty() && read.status != 200) {
    read.failure = fmt::format("it answered {}{}", read.status,
                               read.status / 100 == 3 ? ", and redirects are not followed. Name the final URL" : "");
  }
  co_return read;
}

net::Task<http::Fetched> read_from_file(const std::string& file) {
  http::Fetched read;
  net::Task<> reading = net::offload([&] {
    try {
      read.body = read_key_file(file);
    } catch (const std::runtime_error& error) {
      read.failure = error.what();
    }
  });
  co_await reading;
  co_return read;
}

}  // namespace

void KeyKeeper::use(const std::optional<Settings>& settings) {
  reading_ = {};
  const bool moved = !settings || !settings_ || !settings->same_place(*settings_);
  settings_ = settings;
  if (!settings) return;
  if (moved || settings->keys) {
    text_.reset();
    publish({settings->keys, state().reading, ""});
  }
  reading_ = keep_reading(*settings);
}

net::Task<> KeyKeeper::keep_reading(Settings settings) {
  const std::string place = settings.url ? settings.url->name() : settings.file;
  const Duration rest = settings.url ? kUrlRest : kFileRest;
  const Duration refresh = settings.url ? settings.refresh : kFileRefresh;
  std::optional<http::Client> client;
  if (settings.url) client.emplace(settings.url->server, settings.tls);
  net::Backoff retry(rest, refresh);
  while (true) {
    const uint64_t reading = ++begun_;
    net::Task<http::Fetched> task =
        client && settings.url ? read_from_url(*client, *settings.url) : read_from_file(settings.file);
    const http::Fetched read = co_await task;
    take(read, reading, place);

    const bool failed = !state().failure.empty();
    if (!failed) retry = net::Backoff(rest, refresh);
    const net::Deadline due = net::after(failed ? retry.next() : refresh);
    co_await net::sleep(rest);
    while (wanted_ <= reading && net::Clock::now() < due) co_await asked_.wait(due);
  }
}

void KeyKeeper::take(const http::Fetched& read, uint64_t reading, std::string_view place) {
  const State before = state();
  State next{before.keys, reading, read.failure};
  if (next.failure.empty() && read.body != text_) {
    try {
      const auto keys = std::make_shared<const KeySet>(read.body);
      text_ = read.body;
      // An empty set is believed too, or the issuer could not withdraw its only key.
      next.keys = keys->size() > 0 ? keys : nullptr;
      if (!keys->left_out().empty()) report_("some JWT keys are left out", place, keys->left_out());
      if (next.keys) report_("JWT keys loaded", place, "");
    } catch (const std::runtime_error& error) {
      next.failure = error.what();
    }
  } else if (next.failure.empty() && next.keys && !before.failure.empty()) {
    report_("JWT keys can be read again", place, "");
  }
  if (next.failure.empty() && !next.keys) next.failure = "it has no key that can verify a token";
  if (!next.failure.empty() && next.failure != before.failure) {
    report_(next.keys ? "JWT keys cannot be read, and the last good ones stay" : "there are no JWT keys", place,
            next.failure);
  }
  publish(std::move(next));
}

void KeyKeeper::publish(State state) {
  const std::lock_guard lock(mutex_);
  state_ = std::move(state);
  for (net::Doorbell* bell : subscribers_) bell->ring();
}

KeyKeeper::State KeyKeeper::state() const {
  const std::lock_guard lock(mutex_);
  return state_;
}

uint64_t KeyKeeper::ask_for_reading() {
  const std::lock_guard lock(mutex_);  // So that `wanted_` never goes back.
  wanted_ = begun_ + 1;
  bell_.ring();
  return wanted_;
}

void KeyKeeper::subscribe(net::Doorbell& bell) {
  const std::lock_guard lock(mutex_);
  subscribers_.push_back(&bell);
}

void KeyKeeper::unsubscribe(net::Doorbell& bell) {
  const std::lock_guard lock(mutex_);
  std::erase(subscribers_, &bell);
}

}  // namespace semel::gateway::jwt
