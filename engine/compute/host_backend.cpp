#include "engine/compute/host_backend.h"

#include <cstring>
#include <new>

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

}  // namespace quantscope
