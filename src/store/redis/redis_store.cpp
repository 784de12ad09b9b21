#include "store/redis/redis_store.hpp"

#include "store/redis/listing.hpp"

namespace semel::store {
namespace {

class RedisStore final : public RemoteStore {
 public:
  explicit RedisStore(redis::Context& context) : context_(context), router_(context) {}

  net::Task<Page> list(Selection selection, std::string cursor, net::Deadline deadline) override {
    return redis::list_page(*this, router_, context_.names, std::move(selection), std::move(cursor), deadline);
  }

  net::Task<std::string> inspect() override { return router_.inspect(); }

 private:
  void submit(const SharedCall& call) override { router_.submit({call}); }

  redis::Context& context_;
  redis::Router router_;
};

class RedisBackend final : public Backend {
 public:
  RedisBackend(redis::Url url, RemoteOptions options) : context_(std::move(url), std::move(options)) {}

  std::unique_ptr<Store> connect() override { return std::make_unique<RedisStore>(context_); }

 private:
  redis::Context context_;
};

}  // namespace

std::unique_ptr<Backend> open_redis(redis::Url url, RemoteOptions options) {
  return std::make_unique<RedisBackend>(std::move(url), std::move(options));
}

}  // namespace semel::store
