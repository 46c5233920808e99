// Runs engine calls off the window's thread.
#pragma once

#include <QObject>
#include <deque>
#include <mutex>

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "engine/core/job_control.h"

namespace quantscope::ui {

// Runs on the window's thread, unless its job has been replaced by then.
using Delivery = std::function<void()>;

struct JobContext {
  JobControl control;
  std::function<void(Delivery)> deliver;  // Hands a partial result to the window.
};

struct JobFailure {
  enum class Kind : std::uint8_t { may_pass, cancelled, source_changed, lasting };

  QString message;
  Kind kind = Kind::may_pass;
};

struct JobRequest {
  // Runs on another thread and may outlive whoever asked, so it reads only what it has captured by value.
  std::function<Delivery(const JobContext&)> work;
  std::function<void(const JobFailure&)> failed;
  bool runs_alone = false;
};

class JobRunner : public QObject {
  Q_OBJECT

 public:
  struct Job;
  struct Progress {
    double share = 0;

    std::optional<double> seconds_left;
  };

  ~JobRunner() override;

  // It waits for `after` to end, so that a dragged control cannot pile up threads.
  std::shared_ptr<Job> submit(JobRequest request, const std::shared_ptr<Job>& after = nullptr);
  // Stops the job. It delivers no result and no error after this.
  void abandon(const std::shared_ptr<Job>& job);
  void cancel_all();
  // Stops every job. None delivers a result or an error after this.
  void stop_and_wait();

  [[nodiscard]] bool is_busy() const { return !jobs_.empty(); }
  // A job that runs alone has begun, so new ones must wait for its end.
  [[nodiscard]] bool is_held() const;
  // Returns the progress of the job that has run longest.
  [[nodiscard]] Progress progress() const;

 Q_SIGNALS:
  void activity_changed();

 protected:
  void customEvent(QEvent* event) override;

 private:
  void start_what_can_run();
  // Queues a call for the window's thread. Qt's own queue has locks that ThreadSanitizer cannot see.
  void post(Delivery step);
  void run(const std::shared_ptr<Job>& job);
  void finish(const std::shared_ptr<Job>& job, const Delivery& delivery);

  std::vector<std::shared_ptr<Job>> jobs_;  // in order of arrival
  std::mutex mutex_;
  std::deque<Delivery> posted_;
};

// Runs one job at a time for a view. A new request stops the one before it.
class JobSlot {
 public:
  explicit JobSlot(JobRunner& runner) : runner_(runner) {}
  JobSlot(const JobSlot&) = delete;
  JobSlot& operator=(const JobSlot&) = delete;
  ~JobSlot() { clear(); }

  void run(JobRequest request);
  void clear() { runner_.abandon(job_.lock()); }

 private:
  JobRunner& runner_;
  std::weak_ptr<JobRunner::Job> job_;
};

}  // namespace quantscope::ui
