#include "store/embedded/engine.hpp"

namespace semel::store::embedded {
namespace {

using enum Reply::Status;

constexpr size_t kMaxPendingBytes = 256 * kMiB;
constexpr size_t kBytesAroundEachChange = 256;
constexpr size_t kLargestBufferKept = 4 * kMiB;
constexpr Duration kRetryPause = 250ms;

}  // namespace

Engine::Engine(EmbeddedOptions options)
    : options_(std::move(options)),
      directory_(options_.directory),
      archive_(directory_, options_),
      journal_(directory_) {
  Journal::Recovered recovered = journal_.recover(archive_.checkpoint());
  directory_.mark_created();
  active_ = std::move(recovered.newer);
  retired_ = std::move(recovered.older);
  if (recovered.older_through != 0) checkpoint_due_ = recovered.older_through;
  durable_ = recovered.through;
  pending_batch_ = recovered.through + 1;
  index_work();
  check_room(0);
  writer_ = std::jthread([this] { write_batches(); });
  checkpointer_ = std::jthread([this] { make_checkpoints(); });
}

Engine::~Engine() {
  const Lock lock(mutex_);
  stopping_ = true;
  wake_writer_.notify_one();
  wake_checkpointer_.notify_one();
}

std::optional<Engine::Step> Engine::step(const RowId& id, const std::optional<Change>& change, Archived& archived) {
  const Time time = now();
  const Lock lock(mutex_);
  const Entry* entry = find(id);
  if (entry == nullptr && std::exchange(archived.generation, generation_) != generation_) return std::nullopt;

  SharedRow row = unless_expired(entry != nullptr ? entry->row : archived.row, time);
  if (!change || !has_revision(row, change->expected)) {
    if (row) prefetch_value(*row);
    return Step{{found, std::move(row), time}, entry != nullptr ? entry->batch : 0};
  }
  if (failed_) return Step{{not_sent, nullptr, time, kFailedCause}};
  if (const std::string_view cause = why_full(); !row && !cause.empty()) return Step{{full, nullptr, time, cause}};

  const auto [place, is_new] = active_.try_emplace(id);
  // A row that is older than this table may have left a mark in the archive. One that expired took its mark along.
  if (is_new) place->second.may_be_marked = row && row->unfinished;
  place->second.set(change->next, pending_batch_);
  work_.replace(id, row, change->next);
  pending_.emplace_back(id, change->next);
  pending_bytes_ += kBytesAroundEachChange + (change->next ? change->next->value.size() : 0);
  return Step{{applied, nullptr, time}, pending_batch_};
}

bool Engine::offer_all(PageIds& ids) {
  {
    // The tables come first, since whatever leaves them meanwhile is then in the archive.
    const Lock lock(mutex_);
    for (const Table* table : {&active_, &retired_}) {
      for (const auto& [id, entry] : *table) {
        if (entry.row && (entry.unfinished || !ids.selection().only_unfinished)) ids.offer(id, entry.unfinished);
      }
    }
  }
  return archive_.offer_all(ids);
}

Work Engine::find_work(size_t most) {
  const Time time = now();
  const Lock lock(mutex_);
  return work_.find(most, time);
}

void Engine::index_work() {
  const bool readable = archive_.for_each_due([&](const RowId& id, Time due_at) {
    if (find(id) == nullptr) work_.add(id, due_at);
  });
  if (!readable) throw directory_.damage("its list of unfinished rows cannot be read");
  for (const Table* table : {&active_, &retired_}) {
    for (const auto& [id, entry] : *table) {
      if (find(id) == &entry) work_.replace(id, nullptr, entry.row);
    }
  }
}

const Entry* Engine::find(const RowId& id) const {
  for (const Table* table : {&active_, &retired_}) {
    if (const auto entry = table->find(id); entry != table->end()) return &entry->second;
  }
  return nullptr;
}

std::string_view Engine::why_full() const {
  if (disk_full_) return "the disk is full";
  if (checkpoint_failing_) return "the disk is full or failing";
  return pending_bytes_ > kMaxPendingBytes ? "the disk is not keeping up" : "";
}

void Engine::commit(uint64_t batch, net::Doorbell& bell) {
  Lock lock(mutex_);
  if (batch <= durable_ || failed_) {
    bell.ring();
  } else if (std::ranges::find(bells_, &bell) == bells_.end()) {
    bells_.push_back(&bell);
  }
  const bool wake = !pending_.empty() && !std::exchange(commit_asked_, true);
  lock.unlock();
  if (wake) wake_writer_.notify_one();
}

void Engine::forget(net::Doorbell& bell) {
  const Lock lock(mutex_);
  std::erase(bells_, &bell);
}

void Engine::ring_bells() {
  for (net::Doorbell* bell : bells_) bell->ring();
  bells_.clear();
}

void Engine::write_batches() {
  Lock lock(mutex_);
  net::Deadline tidy_at = net::after(options_.tidy_after);
  while (!failed_) {
    if (!pending_.empty() && (commit_asked_ || stopping_)) {
      write_batch(lock);
      tidy_at = net::after(options_.tidy_after);
    } else if (stopping_) {
      return;
    } else if (wake_writer_.wait_for(lock, kRetryPause) == std::cv_status::timeout && pending_.empty()) {
      if (net::Clock::now() >= tidy_at) tidy(lock);
      lock.unlock();
      check_room(0);
      lock.lock();
    }
  }
}

void Engine::write_batch(Lock& lock) {
  // Writes that outrun the checkpoints have to wait for them, or memory would have no bound.
  wake_writer_.wait(lock, [&] {
    return journal_.used() < 2 * options_.journal_bytes || !checkpoint_due_ || checkpoint_failing_ || stopping_;
  });
  const uint64_t number = pending_batch_++;
  writing_.swap(pending_);
  pending_bytes_ = 0;
  commit_asked_ = false;
  const bool ends_file = journal_.used() >= options_.journal_bytes && !checkpoint_due_;
  if (ends_file) retire_active();

  lock.unlock();
  const std::error_code error = append(number, writing_);
  writing_.clear();
  if (error && !stopping_) {
    // The kernel may have dropped the data and would not say so twice, so no later sync can be believed.
    options_.report("a write failed (" + error.message() + "), so new keys are refused. Check the disk, then restart");
  }
  lock.lock();

  if (error) {
    failed_ = true;
  } else {
    durable_ = number;
  }
  ring_bells();
  if (ends_file && !error) start_checkpoint();
}

std::error_code Engine::append(uint64_t number, const Changes& changes) {
  Journal::begin_batch(encoded_);
  Packer out(encoded_);
  for (const auto& [id, row] : changes) pack_change(out, id, row);

  for (check_room(encoded_.size()); !journal_.fits(encoded_.size()); check_room(encoded_.size())) {
    if (stopping_) return std::make_error_code(std::errc::no_space_on_device);
    std::this_thread::sleep_for(kRetryPause);
  }
  const std::error_code error = journal_.commit(number, encoded_);
  encoded_.clear();
  encoded_.shrink_to(kLargestBufferKept);
  return error;
}

void Engine::check_room(size_t bytes) {
  const size_t size_before = journal_.bytes_on_disk();
  const std::error_code error = journal_.reserve(bytes);
  if (journal_.bytes_on_disk() != size_before || net::Clock::now() >= next_space_check_) {
    low_on_space_ = directory_.low_on_space();
    next_space_check_ = net::after(kRetryPause);
  }
  const bool full_now = error || low_on_space_;
  if (disk_full_ == full_now) return;
  disk_full_ = full_now;
  if (full_now) {
    options_.report("the disk is full (" + (error ? error.message() : "only the space kept for results is left") +
                    "). New keys are refused until there is room; stored results are still replayed");
  } else {
    options_.report("the disk has room again");
  }
}

void Engine::tidy(Lock& lock) {
  if (checkpoint_due_ || journal_.bytes_on_disk() <= Journal::kSmallBytes) return;
  if (journal_.used() > 0) {
    retire_active();
    start_checkpoint();
  } else {
    lock.unlock();
    // Growing again slows the next burst, which is worth it only if the journal is most of the store.
    if (archive_.bytes_on_disk() < journal_.bytes_on_disk() / 4) journal_.shrink();
    lock.lock();
  }
}

void Engine::retire_active() {
  dropped_ = std::exchange(retired_, std::exchange(active_, Table()));
  ++generation_;
}

void Engine::start_checkpoint() {
  journal_.switch_file();
  checkpoint_due_ = durable_;
  wake_checkpointer_.notify_one();
}

void Engine::make_checkpoints() {
  Lock lock(mutex_);
  while (true) {
    wake_checkpointer_.wait(lock, [&] { return checkpoint_due_ || stopping_; });
    if (stopping_) return;
    const uint64_t checkpoint = checkpoint_due_.value_or(0);
    Table dropped = std::exchange(dropped_, Table());
    const bool was_failing = checkpoint_failing_;

    lock.unlock();
    dropped = Table();
    const std::string failure = archive_.add(retired_, checkpoint);  // Nothing changes it while a checkpoint is due.
    if (!failure.empty() && !was_failing) {
      options_.report("rows cannot be written (" + failure + "). New keys are refused until they can");
    } else if (failure.empty() && was_failing) {
      options_.report("rows can be written again");
    }
    lock.lock();

    checkpoint_failing_ = !failure.empty();
    if (!checkpoint_failing_) checkpoint_due_.reset();
    wake_writer_.notify_one();
    if (checkpoint_failing_) wake_checkpointer_.wait_for(lock, 4 * kRetryPause, [&] { return stopping_.load(); });
  }
}

}  // namespace semel::store::embedded
