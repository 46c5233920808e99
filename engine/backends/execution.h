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

class Execution {
 public:
  // Runs after its task, on one thread at a time and in the order of the tasks. May be empty.
  using Merge = std::function<void()>;

  static Merge in_turn(std::vector<Merge> merges);

  // No threads means one per core.
  explicit Execution(const Backend& backend, int threads = 0, JobControl control = {});
  Execution(const Execution&) = delete;
  Execution& operator=(const Execution&) = delete;
  ~Execution();

  [[nodiscard]] const Backend& backend() const { return backend_; }
  [[nodiscard]] int threads() const { return threads_; }
  // "CPU, AVX2, 2 threads"
  [[nodiscard]] std::string description() const;

  // Tasks run in parallel; merging in order makes the result the same at any thread count. Calls may nest.
  void run_in_order(Count tasks, const std::function<Merge(Count task)>& work);
  // The same with a worker for each task. These calls do not nest.
  void run_on_workers(Count tasks, const std::function<Merge(Count task, WorkerQueue&)>& work);

  // Between those calls: so many tasks at most are begun and not yet merged.
  void limit_tasks(Count most) { most_tasks_ = most; }

  // Progress is counted in values, once for each pass over them.
  void expect(Count values);
  void advance(Count values);

  [[nodiscard]] const std::stop_token& stop_token() const { return control_.stop; }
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
