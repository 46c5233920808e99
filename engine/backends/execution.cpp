#include "engine/backends/execution.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/task_arena.h>

#include <atomic>
#include <mutex>
#include <optional>
#include <utility>

#include "engine/backends/cpu/cpu_backend.h"
#include "engine/core/error.h"
#include "engine/core/text.h"

namespace quantscope {

struct Execution::State {
  std::optional<tbb::global_control> more_threads_than_cores;
  tbb::task_arena arena;

  std::mutex lanes_mutex;
  std::vector<std::unique_ptr<WorkerQueue>> idle_lanes;

  std::atomic<Count> expected = 0;
  std::atomic<Count> done = 0;
  std::mutex progress_mutex;

  int wanted_threads = 0;
  std::once_flag processor_made;
  std::unique_ptr<Execution> processor;
  Execution* parent = nullptr;
};

int default_thread_count() {
  return tbb::info::default_concurrency();
}

Execution::Execution(const Backend& backend, int threads, JobControl control)
    : backend_(backend),
      threads_(backend.threads_for(threads > 0 ? threads : default_thread_count())),
      control_(std::move(control)),
      state_(std::make_unique<State>()) {
  if (threads_ > default_thread_count()) {
    state_->more_threads_than_cores.emplace(tbb::global_control::max_allowed_parallelism, threads_);
  }
  state_->arena.initialize(threads_);
  state_->wanted_threads = threads;
}

Execution::~Execution() = default;

Execution::Merge Execution::in_turn(std::vector<Merge> merges) {
  std::erase(merges, nullptr);
  if (merges.empty()) return {};
  return [merges = std::move(merges)] {
    for (const Merge& merge : merges) merge();
  };
}

Execution& Execution::on_processor() {
  if (backend_.shares_host_memory()) return *this;
  std::call_once(state_->processor_made, [this] {
    state_->processor =
        std::make_unique<Execution>(cpu_backend(), state_->wanted_threads, JobControl{control_.stop});
    state_->processor->state_->parent = this;
  });
  return *state_->processor;
}

std::string Execution::description() const {
  return backend_.description() + ", " + counted(static_cast<Count>(threads_), "thread");
}

void Execution::run_in_order(Count tasks, const std::function<Merge(Count)>& work) {
  const auto run = [&](Count task) {
    check_stop();
    return work(task);
  };
  if (tasks == 1) {
    if (const Merge merge = run(0)) merge();
    return;
  }

  // The limit on unmerged tasks is what bounds memory.
  std::vector<Merge> unmerged(std::min(4 * static_cast<Count>(threads_), most_tasks_));
  Count started = 0;
  Count merged = 0;
  const auto next = [&](tbb::flow_control& flow) {
    if (started == tasks) flow.stop();
    return started == tasks ? tasks : started++;
  };
  const auto perform = [&](Count task) {
    unmerged[task % unmerged.size()] = run(task);
    return task;
  };
  const auto finish = [&](Count task) {
    if (const Merge merge = std::exchange(unmerged[task % unmerged.size()], nullptr)) merge();
    ++merged;
  };
  state_->arena.execute([&] {
    using enum tbb::filter_mode;
    tbb::parallel_pipeline(unmerged.size(), tbb::make_filter<void, Count>(serial_in_order, next) &
                                                tbb::make_filter<Count, Count>(parallel, perform) &
                                                tbb::make_filter<Count, void>(serial_in_order, finish));
  });
  // When a task of an enclosing call fails, TBB ends this one early and silently.
  if (merged != tasks) throw Cancelled();
}

void Execution::run_on_workers(Count tasks, const std::function<Merge(Count, WorkerQueue&)>& work) {
  run_in_order(tasks, [&](Count task) {
    std::unique_ptr<WorkerQueue> worker;
    if (const std::scoped_lock lock(state_->lanes_mutex); !state_->idle_lanes.empty()) {
      worker = std::move(state_->idle_lanes.back());
      state_->idle_lanes.pop_back();
    }
    if (!worker) worker = std::make_unique<WorkerQueue>(backend_);
    Merge merge = [&] {
      const WorkerQueue::Scope scope(*worker);
      return work(task, *worker);
    }();
    // A worker whose task failed is dropped instead, with whatever it had queued.
    const std::scoped_lock lock(state_->lanes_mutex);
    state_->idle_lanes.push_back(std::move(worker));
    return merge;
  });
}

void Execution::expect(Count values) {
  state_->expected += values;
}

void Execution::advance(Count values) {
  if (state_->parent != nullptr) return state_->parent->advance(values);
  if (!control_.progress) return;
  state_->done += values;
  if (const std::unique_lock lock(state_->progress_mutex, std::try_to_lock); lock) {
    const Count done = state_->done;
    control_.progress(static_cast<double>(done) /
                      static_cast<double>(std::max({state_->expected.load(), done, Count{1}})));
  }
}

void Execution::check_stop() const {
  if (control_.stop.stop_requested()) throw Cancelled();
}

}  // namespace quantscope
