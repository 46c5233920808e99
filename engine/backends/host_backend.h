// The base classes of the two backends that run on the processor, `reference` and `cpu`.
#pragma once

#include "engine/backends/backend.h"

namespace quantscope {

// Allocates uninitialised memory that is aligned to a cache line.
Buffer allocate_on_host(Count bytes);
// Call this before first touching a buffer that will be read many times. Huge pages save address
// translations.
void ask_for_huge_pages(const Buffer& buffer);

// A queue that does each call's work at once, on the calling thread.
class HostQueue : public Queue {
 public:
  void upload(const void* host, void* target, Count bytes) final;
  void download(const void* source, void* host, Count bytes) final;
  void copy(const void* source, void* target, Count bytes) final;
  void finish() final {}
  double time(const std::function<void()>& enqueue) final;

  // Like measure(), but takes the restored values. They must be finite wherever the originals are.
  virtual void measure_restored(const Values& values, const float* restored, RowCut cut,
                                math::ErrorSums* rows) = 0;
};

class HostBackend : public Backend {
 public:
  [[nodiscard]] std::string device() const final;
  [[nodiscard]] bool shares_host_memory() const final { return true; }
  [[nodiscard]] Count chunk_values() const override { return Count{1} << 17U; }
  [[nodiscard]] Count free_memory() const final;
  [[nodiscard]] Buffer allocate(Count bytes) const final { return allocate_on_host(bytes); }
  [[nodiscard]] Buffer allocate_staging(Count bytes) const final { return allocate_on_host(bytes); }
};

}  // namespace quantscope
