#include "engine/checkpoints/layouts/parts/part_decoders.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/checkpoints/layouts/packed_weights.h"
#include "engine/core/error.h"
#include "engine/math/coding.h"

namespace quantscope {
namespace {

void decode_tensor_parts(RawCheckpoint& checkpoint) {
  for (StoredTensor& tensor : checkpoint.tensors) {
    const std::shared_ptr<const TensorParts> parts = std::move(tensor.parts);
    if (!parts) continue;
    decode_or_give_reason(tensor, [&]() -> RangeReader {
      if (tensor.info.elements == 0) return constant_reader(0);
      for (const auto decode :
           {decode_affine_parts, decode_matmul_nbits, decode_sparse_parts, decode_torchao_parts}) {
        if (RangeReader read = decode(tensor.info, *parts)) return read;
      }
      return {};
    });
  }
}

}  // namespace

void decode_or_give_reason(StoredTensor& tensor, const std::function<RangeReader()>& decode) {
  TensorInfo& info = tensor.info;
  try {
    RangeReader read = decode();
    if (!read) return;
    tensor.read = std::move(read);
    info.content = TensorInfo::Content::floats;
    info.dtype = DType::f32;
    if (!info.is_tied_copy()) info.remark.clear();
  } catch (const SourceChanged&) {
    throw;
  } catch (const Error& failure) {
    mark_undecoded(info, std::string("not decoded, as ") + failure.what());
  }
}

const StoredTensor& require_count(const StoredTensor* array, const char* what, Count elements) {
  if (const Count found = PackedWeight::require(array, what).info.elements; found != elements)
    PackedWeight::give_up(fmt::format("it has {} {}, not {}", found, what, elements));
  return *array;
}

CodeTable stored_levels(const StoredTensor* array, unsigned bits) {
  return std::make_shared<const std::vector<float>>(
      read_numbers(require_count(array, "levels", Count{1} << bits)));
}

Shape block_counts(const Shape& shape, const Shape& block) {
  Shape counts;
  for (std::size_t i = 0; i < shape.size(); ++i) counts.push_back(math::divide_up(shape[i], block[i]));
  return counts;
}

RangeReader without_row_padding(RangeReader floats, Count stored_width, Count width) {
  if (stored_width == width) return floats;
  return [floats = std::move(floats), stored_width, width](Range values, void* out) {
    if (values.empty()) return;
    const auto place = [&](Count i) { return i / width * stored_width + i % width; };
    const Range wanted{place(values.begin), place(values.end - 1) + 1};
    std::vector<float> stored(wanted.size());
    floats(wanted, stored.data());
    for (auto* next = static_cast<float*>(out); !values.empty();) {
      const Count count = std::min(width - values.begin % width, values.size());
      next = std::copy_n(&stored[place(values.begin) - wanted.begin], count, next);
      values.begin += count;
    }
  };
}

CheckpointLayout tensor_parts_layout() {
  return {.name = "tensor-parts",
          .recognizes =
              [](const RawCheckpoint& checkpoint) {
                return std::ranges::any_of(
                    checkpoint.tensors, [](const StoredTensor& tensor) { return tensor.parts != nullptr; });
              },
          .decode = decode_tensor_parts};
}

}  // namespace quantscope
