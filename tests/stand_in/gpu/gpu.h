// A GPU made of the processor, for tests alone. It is stricter than a real one: nothing runs until its
// stream is waited for, fresh memory is never zero, and freeing waits for nothing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

namespace quantscope::stand_in {

// What the GPU is like, and what it has been through. Assign a fresh one to start again.
struct Gpu {
  int driver_version = 13000;
  int count = 1;
  int multiprocessors = 8;
  std::size_t memory_bytes = SIZE_MAX;
  bool flips_a_bit = false;  // of each result
  int kernels_until_fault = -1;
  int streams_until_first_result = 0;  // a slow GPU: it finishes nothing until so many streams exist

  bool has_faulted = false;  // every call fails from then on, as on a real GPU
  std::size_t bytes_in_use = 0;
  std::size_t pinned_upload_bytes = 0;
  std::size_t pageable_upload_bytes = 0;
  int streams = 0;
  int kernels = 0;
};

Gpu& gpu();

// Runs every thread of a launch, with real barriers and shuffles. False after a misaligned vector access, or
// when some lanes wait for others that never come.
bool run_grid(unsigned groups, unsigned group_threads, const std::function<void()>& thread);

}  // namespace quantscope::stand_in
