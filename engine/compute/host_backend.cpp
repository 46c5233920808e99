#include "engine/compute/host_backend.h"

#include <chrono>
#include <cstring>
#include <new>

#include "engine/core/machine.h"

namespace quantscope {

Buffer allocate_on_host(Count bytes) {
  constexpr std::align_val_t kCacheLine{64};
  return {operator new(bytes, kCacheLine), bytes, [](void* data) { operator delete(data, kCacheLine); }};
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

std::string HostBackend::device() const {
  return processor_name();
}

}  // namespace quantscope
