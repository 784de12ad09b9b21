#include "jobs/kafka/client_thread.hpp"

#include <cstdio>
#include <cstdlib>
#include <utility>

namespace semel::jobs::kafka {
namespace {

constexpr Duration kTimeToLeave = 1s;

/// The libraries' own exit handlers would free what a thread that was left behind is still using.
void exit_at_once(int status, void* /*argument*/) {
  std::fflush(nullptr);
  std::_Exit(status);
}

}  // namespace

void Mailbox::post(std::function<void()> work) {
  const std::lock_guard lock(mutex_);
  if (bell_ == nullptr) return;
  posted_.push_back(std::move(work));
  bell_->ring();
}

bool Mailbox::stopping() const {
  const std::lock_guard lock(mutex_);
  return stopping_;
}

std::vector<uint64_t> Mailbox::take_acknowledged(Duration patience) {
  std::unique_lock lock(mutex_);
  if (patience > 0s) changed_.wait_for(lock, patience, [this] { return stopping_ || !acknowledged_.empty(); });
  return std::exchange(acknowledged_, {});
}

ClientThread::ClientThread(std::function<void(Mailbox&)> work)
    : thread_([mailbox = mailbox_, work = std::move(work)] {
        work(*mailbox);
        const std::lock_guard lock(mailbox->mutex_);
        mailbox->ended_ = true;
        mailbox->changed_.notify_all();
      }) {}

ClientThread::~ClientThread() {
  stop();
  std::unique_lock lock(mailbox_->mutex_);
  mailbox_->bell_ = nullptr;
  const bool ended = mailbox_->changed_.wait_for(lock, kTimeToLeave, [this] { return mailbox_->ended_; });
  lock.unlock();
  if (ended) {
    thread_.join();
  } else {
    thread_.detach();
    on_exit(exit_at_once, nullptr);
  }
}

void ClientThread::acknowledge(uint64_t tag) {
  const std::lock_guard lock(mailbox_->mutex_);
  mailbox_->acknowledged_.push_back(tag);
  mailbox_->changed_.notify_all();
}

void ClientThread::stop() {
  const std::lock_guard lock(mailbox_->mutex_);
  mailbox_->stopping_ = true;
  mailbox_->changed_.notify_all();
}

void ClientThread::run_posted() {
  std::unique_lock lock(mailbox_->mutex_);
  const std::vector<std::function<void()>> posted = std::exchange(mailbox_->posted_, {});
  lock.unlock();
  for (const auto& work : posted) work();
}

}  // namespace semel::jobs::kafka
