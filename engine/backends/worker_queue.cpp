#include "engine/backends/worker_queue.h"

#include <bit>

#include "engine/backends/host_backend.h"

namespace quantscope {

Values WorkerQueue::read(const TensorView& view, Range positions, const std::stop_token& stop) {
  const DType dtype = view.info().dtype;
  if (const void* resident = view.resident())
    return Values{resident, dtype}.slice(positions.begin, positions.size());
  void* staged = host_array<std::byte>(positions.size() * size_of(dtype)).data();
  view.read(positions, staged, stop);
  return {staged, dtype, positions.size()};
}

std::span<const float> WorkerQueue::as_floats(const Values& host) {
  if (host.dtype == DType::f32) return {static_cast<const float*>(host.data), host.count};
  const auto floats = host_array<float>(host.count);
  convert_to_float(host, floats.data());
  return floats;
}

void WorkerQueue::finish() {
  for (const Delivery& delivery : deliveries_)
    queue_->download(delivery.source, delivery.host, delivery.bytes);
  deliveries_.clear();
  queue_->finish();
}

void* WorkerQueue::take(Pool& pool, Count bytes, Buffer (Backend::*allocate)(Count) const) {
  if (pool.used == pool.buffers.size()) pool.buffers.emplace_back();
  Buffer& buffer = pool.buffers[pool.used];
  if (buffer.bytes() < bytes) {
    buffer = {};
    // Rounded up so that it seldom grows again: pinned and device memory are slow to get.
    buffer = (backend_.*allocate)(std::bit_ceil(bytes));
    if (backend_.shares_host_memory() && bytes >= Count{1} << 22U) ask_for_huge_pages(buffer);
  }
  ++pool.used;
  return buffer.data();
}

const void* WorkerQueue::send_bytes(const void* host, Count bytes) {
  if (backend_.shares_host_memory() || bytes == 0) return host;
  void* copy = take(scratch_, bytes, &Backend::allocate);
  queue_->upload(host, copy, bytes);
  return copy;
}

void* WorkerQueue::receive_bytes(void* host, Count bytes) {
  if (backend_.shares_host_memory() || bytes == 0) return host;
  void* target = take(scratch_, bytes, &Backend::allocate);
  deliveries_.push_back({target, host, bytes});
  return target;
}

}  // namespace quantscope
