#include "engine/backends/host_backend.h"

#include <sys/mman.h>

#include <chrono>
#include <cstring>
#include <new>

#include "engine/core/machine.h"

namespace quantscope {

Buffer allocate_on_host(Count bytes) {
  constexpr std::align_val_t kCacheLine{64};
  return {operator new(bytes, kCacheLine), bytes, [](void* data) { operator delete(data, kCacheLine); }};
}

void ask_for_huge_pages(const Buffer& buffer) {
  constexpr std::size_t kHugePage = std::size_t{1} << 21U;
  void* first = buffer.data();
  std::size_t bytes = buffer.bytes();
  if (std::align(kHugePage, kHugePage, first, bytes) != nullptr)
    madvise(first, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
}

void HostQueue::upload(const void* host, void* target, Count bytes) {
  std::memcpy(target, host, bytes);
}

void HostQueue::download(const void* source, void* host, Count bytes) {
  std::memcpy(host, source, bytes);
}

void HostQueue::copy(const void* source, void* target, Count bytes) {
  std::memcpy(target, source, bytes);
}

double HostQueue::time(const std::function<void()>& enqueue) {
  const auto start = std::chrono::steady_clock::now();
  enqueue();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

Count HostBackend::free_memory() const {
  return available_memory();
}

std::string HostBackend::device() const {
  return processor_name();
}

}  // namespace quantscope
