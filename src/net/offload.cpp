#include "net/offload.hpp"

#include <memory>
#include <mutex>

#include <uv.h>

#include "net/loop.hpp"

namespace semel::net {
namespace {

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

}  // namespace semel::net
