// A group's threads are fibers. Each runs until it must wait for others, and the next one takes over.

#include <ucontext.h>

#include <array>
#include <memory>
#include <utility>
#include <vector>

#include "engine/backends/cuda/device.h"
#include "tests/stand_in/gpu/gpu.h"

// ASan must be told of each change of stack. Without ASan these are null.
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** saved, const void* stack, std::size_t bytes);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* saved, const void** old_stack,
                                                   std::size_t* old_bytes);
}

namespace quantscope {
namespace {

constexpr unsigned kWarp = 32;
constexpr unsigned kMostThreads = 256;
constexpr std::size_t kStackBytes = 32768;

enum class State : std::uint8_t { ready, at_shuffle, at_barrier, done };

// Where a stack was left. The C library's switches cost a system call each, and ASan intercepts them slowly.
struct Context {
  std::array<void*, 5> registers{};
  ucontext_t* first_entry = nullptr;
};

[[noreturn, gnu::noinline, gnu::no_sanitize_address]] void resume(Context& to) {
  if (to.first_entry != nullptr) setcontext(std::exchange(to.first_entry, nullptr));
  __builtin_longjmp(to.registers.data(), 1);
}

[[gnu::noinline, gnu::no_sanitize_address]] void swap_stacks(Context& from, Context& to) {
  if (__builtin_setjmp(from.registers.data()) == 0) resume(to);
}

struct Fiber {
  ucontext_t entry{};
  Context context{.first_entry = &entry};
  std::vector<std::byte> stack = std::vector<std::byte>(kStackBytes);
  State state = State::done;
  std::uint64_t bits = 0;
  unsigned lane_bits = 0;
};

class Grid {
 public:
  Grid() {
    for (Fiber& fiber : fibers_) {
      getcontext(&fiber.entry);
      fiber.entry.uc_stack = {fiber.stack.data(), 0, kStackBytes};
      makecontext(&fiber.entry, serve, 0);
    }
  }

  static Grid& instance() {
    static std::unique_ptr<Grid> grid;
    // After a fault, fibers may be stuck in the middle of a kernel.
    if (!grid || grid->spoiled_) grid = std::make_unique<Grid>();
    return *grid;
  }

  // Groups and threads go last to first: code that counts on their order then fails.
  bool run(unsigned groups, unsigned threads, const std::function<void()>& body) {
    running = this;
    body_ = &body;
    for (group = groups; group-- > 0 && !faulted;) {
      shared.fill(std::byte{0xCD});
      for (unsigned i = 0; i < threads; ++i) fibers_.at(i).state = State::ready;
      do {
        for (unsigned first = threads; first > 0; first -= kWarp) run_warp(first - kWarp);
      } while (!faulted && release_barrier(threads));
    }
    spoiled_ = faulted;
    return !faulted;
  }

  Fiber& wait(State state) {
    Fiber& fiber = fibers_[thread];
    fiber.state = state;
    switch_to(fiber.context, scheduler_, scheduler_stack_, scheduler_stack_bytes_, true);
    return fiber;
  }

  Fiber& current() { return fibers_[thread]; }

  static inline Grid* running = nullptr;
  unsigned group = 0;
  unsigned thread = 0;
  bool faulted = false;
  alignas(16) std::array<std::byte, 4096> shared{};

 private:
  static void serve() {
    running->finish_switch(nullptr, true);
    for (;;) {
      (*running->body_)();
      running->wait(State::done);
    }
  }

  void finish_switch(void* saved, bool came_from_scheduler) {
    if (__sanitizer_finish_switch_fiber == nullptr) return;
    __sanitizer_finish_switch_fiber(saved, came_from_scheduler ? &scheduler_stack_ : nullptr,
                                    came_from_scheduler ? &scheduler_stack_bytes_ : nullptr);
  }

  void switch_to(Context& from, Context& to, const void* stack, std::size_t bytes, bool from_fiber) {
    void* saved = nullptr;
    if (__sanitizer_start_switch_fiber != nullptr) __sanitizer_start_switch_fiber(&saved, stack, bytes);
    swap_stacks(from, to);
    finish_switch(saved, from_fiber);
  }

  void run_warp(unsigned first) {
    for (;;) {
      unsigned shuffling = 0;
      for (thread = first + kWarp; thread-- > first;) {
        Fiber& fiber = fibers_[thread];
        if (fiber.state == State::ready)
          switch_to(scheduler_, fiber.context, fiber.stack.data(), kStackBytes, false);
        shuffling += fiber.state == State::at_shuffle ? 1 : 0;
      }
      faulted = faulted || shuffling % kWarp != 0;
      if (shuffling != kWarp) return;
      std::array<std::uint64_t, kWarp> offered{};
      for (unsigned lane = 0; lane < kWarp; ++lane) offered[lane] = fibers_[first + lane].bits;
      for (unsigned lane = 0; lane < kWarp; ++lane) {
        Fiber& fiber = fibers_[first + lane];
        fiber.bits = offered.at(lane ^ fiber.lane_bits);
        fiber.state = State::ready;
      }
    }
  }

  bool release_barrier(unsigned threads) {
    unsigned waiting = 0;
    for (unsigned i = 0; i < threads; ++i) {
      if (fibers_[i].state != State::at_barrier) continue;
      fibers_[i].state = State::ready;
      ++waiting;
    }
    faulted = waiting != 0 && waiting != threads;
    return waiting == threads;
  }

  std::array<Fiber, kMostThreads> fibers_;
  Context scheduler_;
  const void* scheduler_stack_ = nullptr;
  std::size_t scheduler_stack_bytes_ = 0;
  const std::function<void()>* body_ = nullptr;
  bool spoiled_ = false;
};

}  // namespace

bool stand_in::run_grid(unsigned groups, unsigned group_threads, const std::function<void()>& thread) {
  return Grid::instance().run(groups, group_threads, thread);
}

namespace cuda::device {

unsigned thread_in_group() {
  return Grid::running->thread;
}

std::uint64_t group_index() {
  return Grid::running->group;
}

void barrier() {
  Grid::running->wait(State::at_barrier);
}

void* shared_memory(std::size_t bytes) {
  return bytes <= Grid::running->shared.size() ? Grid::running->shared.data() : nullptr;
}

std::uint64_t exchange_bits(std::uint64_t bits, unsigned lane_bits) {
  Grid::running->current().bits = bits;
  Grid::running->current().lane_bits = lane_bits;
  return Grid::running->wait(State::at_shuffle).bits;
}

void require_alignment(const void* memory, unsigned bytes) {
  if (reinterpret_cast<std::uintptr_t>(memory) % bytes != 0) Grid::running->faulted = true;
}

}  // namespace cuda::device
}  // namespace quantscope
