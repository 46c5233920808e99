#include "engine/devices/check_buffers.h"

namespace quantscope {

void* CheckBuffers::add(Count items, Count item_size, const void* content) {
  Bytes& bytes = on_host_.emplace_back((shift_ + items) * item_size, 0x5A);
  if (content != nullptr) std::memcpy(&bytes[shift_ * item_size], content, items * item_size);
  const Buffer& buffer = buffers_.emplace_back(backend_.allocate(bytes.size()));
  queue_->upload(bytes.data(), buffer.data(), bytes.size());
  return static_cast<std::byte*>(buffer.data()) + shift_ * item_size;
}

std::vector<CheckBuffers::Bytes> CheckBuffers::contents() {
  for (std::size_t i = 0; i < buffers_.size(); ++i)
    queue_->download(buffers_[i].data(), on_host_[i].data(), on_host_[i].size());
  queue_->finish();
  return {on_host_.begin(), on_host_.end()};
}

}  // namespace quantscope
