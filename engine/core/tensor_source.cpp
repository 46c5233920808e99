#include "engine/core/tensor_source.h"

#include <fmt/core.h>

#include <cstring>

#include <algorithm>
#include "engine/core/error.h"

namespace quantscope {

std::size_t Catalog::index_of(const std::string& name) const {
  std::string hint;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    if (tensors[i].name == name) return i;
    if (hint.empty() && tensors[i].name.find(name) != std::string::npos) {
      hint = fmt::format("; did you mean '{}'?", tensors[i].name);
    }
  }
  throw Error(fmt::format("{}: no tensor is named '{}'{}", label, name, hint));
}

MemorySource::MemorySource(const void* data, Count bytes, DType dtype, Shape shape, const std::string& name)
    : data_(data) {
  catalog_.label = name;
  const TensorInfo& info = catalog_.tensors.emplace_back(float_tensor_info(name, std::move(shape), dtype));
  if (bytes < info.bytes) {
    throw Error(
        fmt::format("{}: the buffer is too short: expected {} bytes, got {}", name, info.bytes, bytes));
  }
}

void MemorySource::read(std::size_t tensor, Range values, void* out) const {
  const Values part = Values{data_, catalog_.tensors[tensor].dtype}.slice(values.begin, values.size());
  std::memcpy(out, part.data, part.bytes());
}

}  // namespace quantscope
