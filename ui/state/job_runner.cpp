#include "ui/state/job_runner.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>

#include <QCoreApplication>
#include <thread>
#include "engine/core/error.h"
#include "ui/models/qt_text.h"

namespace quantscope::ui {

struct JobRunner::Job {
  JobRequest request;
  std::weak_ptr<Job> after;
  std::stop_source stop;
  std::atomic<double> share = 0;
  std::optional<std::chrono::steady_clock::time_point> started;
  bool abandoned = false;
  std::thread thread;
};

namespace {

constexpr int kMostJobs = 16;

// The engine's own threads inherit this, so the window gets a core whenever it wants one.
void yield_to_the_window() {
  constexpr int kNiceness = 8;
  setpriority(PRIO_PROCESS, static_cast<id_t>(gettid()),
              getpriority(PRIO_PROCESS, static_cast<id_t>(getpid())) + kNiceness);
}

Delivery failure_of(const JobRequest& request, const std::exception& cause) {
  JobFailure failure{qt_text(describe(cause))};
  if (dynamic_cast<const Cancelled*>(&cause) != nullptr)
    failure = {"Cancelled.", JobFailure::Kind::cancelled};
  if (dynamic_cast<const SourceChanged*>(&cause) != nullptr) failure.kind = JobFailure::Kind::source_changed;
  return [failed = request.failed, failure] { failed(failure); };
}

}  // namespace

JobRunner::~JobRunner() {
  stop_and_wait();
}

void JobRunner::stop_and_wait() {
  cancel_all();
  for (const auto& job : std::exchange(jobs_, {})) {
    job->abandoned = true;
    if (job->thread.joinable()) job->thread.join();
  }
}

std::shared_ptr<JobRunner::Job> JobRunner::submit(JobRequest request, const std::shared_ptr<Job>& after) {
  auto job = std::make_shared<Job>();
  job->request = std::move(request);
  // A job that was replaced before it began hands on what it was waiting for.
  job->after = after && !after->started ? after->after : after;
  jobs_.push_back(job);
  start_what_can_run();
  Q_EMIT activity_changed();
  return job;
}

void JobRunner::abandon(const std::shared_ptr<Job>& job) {
  if (!job) return;
  job->abandoned = true;
  job->stop.request_stop();
  if (job->started) return;
  std::erase(jobs_, job);
  post([this, job] { finish(job, {}); });
}

void JobRunner::cancel_all() {
  for (const auto& job : jobs_) job->stop.request_stop();
}

bool JobRunner::is_held() const {
  return std::ranges::any_of(jobs_, [](const auto& job) { return job->started && job->request.runs_alone; });
}

JobRunner::Progress JobRunner::progress() const {
  for (const auto& job : jobs_) {
    if (!job->started || job->abandoned) continue;
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - *job->started;
    Progress progress{job->share};
    if (progress.share > 0.02) {
      progress.seconds_left = elapsed.count() * (1 - progress.share) / progress.share;
    }
    return progress;
  }
  return {};
}

void JobRunner::start_what_can_run() {
  const auto is_running = [](const auto& job) { return job->started.has_value(); };
  if (is_held()) return;
  // A job that runs alone holds nothing up while it waits: the work before it may take minutes.
  for (const auto& job : jobs_) {
    const bool waits =
        std::find(jobs_.begin(), jobs_.end(), job->after.lock()) != jobs_.end() ||
        (job->request.runs_alone && (job != jobs_.front() || std::ranges::any_of(jobs_, is_running)));
    if (!job->started && !waits && std::ranges::count_if(jobs_, is_running) < kMostJobs) {
      job->started = std::chrono::steady_clock::now();
      job->thread = std::thread([this, job] { run(job); });
    }
    if (job->request.runs_alone && job->started) return;
  }
}

void JobRunner::post(Delivery step) {
  {
    const std::scoped_lock lock(mutex_);
    posted_.push_back(std::move(step));
  }
  QCoreApplication::postEvent(this, new QEvent(QEvent::User));
}

void JobRunner::customEvent(QEvent* /*event*/) {
  std::unique_lock lock(mutex_);
  const Delivery step = std::move(posted_.front());
  posted_.pop_front();
  lock.unlock();
  step();
}

void JobRunner::run(const std::shared_ptr<Job>& job) {
  yield_to_the_window();

  const JobContext context{{job->stop.get_token(), [&job](double share) { job->share = share; }},
                           [&](const Delivery& stage) {
                             post([job, stage] {
                               if (!job->abandoned) stage();
                             });
                           }};
  Delivery delivery;
  try {
    if (job->stop.stop_requested()) throw Cancelled();
    delivery = job->request.work(context);
  } catch (const std::exception& cause) {
    delivery = failure_of(job->request, cause);
  }
  post([this, job, delivery = std::move(delivery)] { finish(job, delivery); });
}

void JobRunner::finish(const std::shared_ptr<Job>& job, const Delivery& delivery) {
  if (job->thread.joinable()) job->thread.join();
  std::erase(jobs_, job);
  if (!job->abandoned && delivery) delivery();
  start_what_can_run();
  Q_EMIT activity_changed();
}

void JobSlot::run(JobRequest request) {
  const std::shared_ptr<JobRunner::Job> previous = job_.lock();
  runner_.abandon(previous);
  job_ = runner_.submit(std::move(request), previous);
}

}  // namespace quantscope::ui
