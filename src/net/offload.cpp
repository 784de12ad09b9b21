#include "net/offload.hpp"

#include <cstdlib>
#include <memory>
#include <mutex>
#include <string>

#include <uv.h>

#include "net/loop.hpp"

namespace semel::net {
namespace {

constexpr unsigned kBlockingThreads = 4;

struct Job {
  uv_work_t request{};
  std::mutex running;
  std::function<void()> work;
  Event finished;
  std::shared_ptr<Job> held_by_pool;
};

class CancelOnExit : Pinned {
 public:
  explicit CancelOnExit(Job& job) : job_(job) {}
  ~CancelOnExit() {
    const std::lock_guard lock(job_.running);
    job_.work = nullptr;
  }

 private:
  Job& job_;
};

/// A place in this thread's queue for computing.
class Turn : public boost::intrusive::list_base_hook<>, Pinned {
 public:
  Turn() { queue().push_back(*this); }
  ~Turn() {
    const bool was_first = &queue().front() == this;
    queue().erase(queue().iterator_to(*this));
    if (was_first && !queue().empty()) queue().front().come_.notify();
  }

  Wait wait() { return come_.wait_unless(&queue().front() == this, kNever); }

 private:
  static boost::intrusive::list<Turn>& queue() {
    thread_local boost::intrusive::list<Turn> turns;
    return turns;
  }

  Event come_;
};

void run(uv_work_t* request) {
  Job& job = *static_cast<Job*>(request->data);
  const std::lock_guard lock(job.running);
  if (job.work) job.work();
}

void finish(uv_work_t* request, int /*status*/) {
  const std::shared_ptr<Job> job = std::move(static_cast<Job*>(request->data)->held_by_pool);
  job->finished.notify();
}

}  // namespace

Task<> offload(std::function<void()> work) {
  const auto job = std::make_shared<Job>();
  job->work = std::move(work);
  job->request.data = job.get();
  job->held_by_pool = job;
  const CancelOnExit cancel(*job);
  uv_queue_work(Loop::current().handle(), &job->request, run, finish);
  co_await job->finished.wait();
}

Task<> compute(std::function<void()> work) {
  Turn turn;
  co_await turn.wait();
  Task<> running = offload(std::move(work));
  co_await running;
}

void size_pool_for(unsigned loops) {
  setenv("UV_THREADPOOL_SIZE", std::to_string(loops + kBlockingThreads).c_str(), 0);
}

}  // namespace semel::net
