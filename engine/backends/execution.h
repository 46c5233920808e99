// One engine call in progress: its backend, its threads, its progress and its stop token.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "engine/backends/worker_queue.h"
#include "engine/core/job_control.h"

namespace quantscope {

constexpr Count kMostThreads = 256;

int default_thread_count();

// Runs the parallel work of one engine call. The backend must outlive it.
class Execution {
 public:
  // A task returns this to combine its result with the others. Merges run one at a time, in the order of
  // their tasks. A merge may be empty.
  using Merge = std::function<void()>;

  // Combines merges into one that runs them in order.
  static Merge in_turn(std::vector<Merge> merges);

  // With `threads` at 0, there is one thread for each core.
  explicit Execution(const Backend& backend, int threads = 0, JobControl control = {});
  Execution(const Execution&) = delete;
  Execution& operator=(const Execution&) = delete;
  ~Execution();

  [[nodiscard]] const Backend& backend() const { return backend_; }
  [[nodiscard]] int threads() const { return threads_; }
  // Returns a description for the user, such as "CPU, AVX2, 2 threads".
  [[nodiscard]] std::string description() const;

  // Returns this execution if it runs on the processor. Otherwise returns one that does, for the parts of the
  // job that have no kernel here. Its progress counts towards this one's.
  Execution& on_processor();

  // Runs the tasks in parallel, and the merges that they return in order, so that the result is the same at
  // any thread count. Calls may nest.
  void run_in_order(Count tasks, const std::function<Merge(Count task)>& work);
  // Like run_in_order(), but lends each task a WorkerQueue. These calls must not nest.
  void run_on_workers(Count tasks, const std::function<Merge(Count task, WorkerQueue&)>& work);

  // Limits how many tasks may be begun but not yet merged, which bounds their memory. It must not be called
  // while tasks are running.
  void limit_tasks(Count most) { most_tasks_ = most; }

  // expect() adds to the total work and advance() to the work done. Both count a value once for each pass
  // over it.
  void expect(Count values);
  void advance(Count values);

  [[nodiscard]] const std::stop_token& stop_token() const { return control_.stop; }
  // Throws Cancelled if a stop has been requested.
  void check_stop() const;

 private:
  struct State;

  const Backend& backend_;
  int threads_;
  Count most_tasks_ = UINT64_MAX;
  JobControl control_;
  std::unique_ptr<State> state_;
};

}  // namespace quantscope
