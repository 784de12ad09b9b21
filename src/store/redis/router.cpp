#include "store/redis/router.hpp"

namespace semel::store::redis {
namespace {

constexpr Duration kBetweenLooks = 1s;
constexpr Duration kBetweenLooksInTrouble = 200ms;
constexpr int kMaxRedirects = 5;

}  // namespace

Router::Router(Context& context) : context_(context), directory_(context) { following_ = follow_placement(); }

void Router::submit(Errand errand) {
  if (const std::shared_ptr<Master>& owner = owners_[bucket_of(errand.call->id)]) {
    owner->submit(std::move(errand));
  } else if (has_looked_) {
    errand.call->fail(RemoteStore::kUnreachable);
  } else {
    before_first_look_.push_back(std::move(errand));
  }
}

void Router::reroute(Errand errand, const std::optional<Redirect>& redirect) {
  if (!redirect) {
    submit(std::move(errand));
    return;
  }
  const std::shared_ptr<Master>& target = master_at(redirect->to);
  if (redirect->for_good) owners_[bucket_of(errand.call->id)] = target;
  target->submit(std::move(errand));
}

net::Task<Answer> Router::ask(size_t bucket, Command command, net::Deadline deadline) {
  co_await await_first_look(deadline);
  std::shared_ptr<Master> master = owners_[bucket];
  bool asking = false;
  for (int count = 0; master && count <= kMaxRedirects; ++count) {
    const Answer answer = co_await master->ask(command, asking, deadline);
    const std::optional<Redirect> redirect = master->redirect_in(answer);
    if (!redirect) co_return answer;
    master = master_at(redirect->to);
    asking = !redirect->for_good;
  }
  co_return Answer();
}

size_t Router::first_of_next_master(size_t bucket) const {
  const auto* next = owners_.begin() + bucket + 1;
  while (next != owners_.end() && std::find(owners_.begin(), next, *next) != next) ++next;
  return static_cast<size_t>(next - owners_.begin());
}

net::Task<> Router::await_first_look(net::Deadline deadline) { co_await looked_.wait_unless(has_looked_, deadline); }

net::Task<std::string> Router::inspect() {
  const net::Deadline deadline = net::after(context_.patience());
  co_await await_first_look(deadline);
  if (trouble_.lasting) co_return trouble_.text;
  const std::map<std::string, std::shared_ptr<Master>> masters = masters_;
  for (const auto& [name, master] : masters) {
    co_await master->settle(deadline);
    const std::string objection = master->node().objection();
    if (objection.empty()) continue;
    if (context_.url.kind == Url::Kind::standalone) co_return objection;
    co_return std::string(name).append(": ").append(objection);
  }
  co_return "";
}

net::Task<> Router::follow_placement() {
  while (true) {
    const Placement placement = co_await directory_.look();
    apply(placement);
    has_looked_ = true;
    for (Errand& errand : std::exchange(before_first_look_, {})) submit(std::move(errand));
    looked_.notify();
    if (context_.url.kind == Url::Kind::standalone) co_return;

    const bool in_trouble = std::ranges::any_of(owners_, [](const std::shared_ptr<Master>& owner) {
      return !owner || !owner->node().connection() || owner->node().unreplicated();
    });
    if (in_trouble) directory_.move_on();
    co_await net::sleep(in_trouble ? kBetweenLooksInTrouble : kBetweenLooks);
  }
}

void Router::apply(const Placement& placement) {
  trouble_ = placement.trouble;
  if (trouble_) {
    // The masters that are known stay in use.
    context_.reporter.trouble("placement", Severity::error, "nobody says where the keys are: " + trouble_.text);
    return;
  }
  context_.reporter.relief("placement", "it is known again where the keys are");
  for (const Placement::Shard& shard : placement.shards) {
    const std::shared_ptr<Master>& master = master_at(shard.master);
    master->node().set_promotable(shard.promotable);
    for (size_t bucket = 0; bucket < kBuckets; ++bucket) {
      if (slot_of(bucket) >= shard.first_slot && slot_of(bucket) <= shard.last_slot) owners_[bucket] = master;
    }
  }
  std::erase_if(masters_, [](const auto& each) { return each.second.use_count() == 1 && each.second->idle(); });
}

const std::shared_ptr<Master>& Router::master_at(const net::HostPort& address) {
  std::shared_ptr<Master>& master = masters_[address.text()];
  if (!master) master = std::make_shared<Master>(context_, address, std::bind_front(&Router::reroute, this));
  return master;
}

}  // namespace semel::store::redis
