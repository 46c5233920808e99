#include "engine/backends/reference/reference_backend.h"

#include <algorithm>

#include "engine/backends/host_backend.h"
#include "engine/backends/reference/scalar_adam.h"
#include "engine/backends/reference/scalar_gradients.h"
#include "engine/backends/reference/scalar_model.h"
#include "engine/backends/reference/scalar_sub_blocks.h"
#include "engine/formats/format.h"
#include "engine/formats/gguf_types.h"
#include "engine/math/codes.h"

namespace quantscope {
namespace {

float value_at(const Values& values, Count index) {
  return visit_dtype(values.dtype,
                     [&]<class T>(T) { return math::to_float(static_cast<const T*>(values.data)[index]); });
}

Range block_range(Count block, Count length, Count count) {
  return {block * length, std::min((block + 1) * length, count)};
}

float absmax_of(const Values& values, Range range, math::Side side) {
  float absmax = 0;
  for (Count i = range.begin; i < range.end; ++i) {
    absmax = std::max(absmax, math::magnitude_on(side, math::finite_or_zero(value_at(values, i))));
  }
  return absmax;
}

// Calls visit(index, value, code, block, scale) for every value in order.
template <class Visitor>
void encode_each(const Values& values, const math::CodingArgs& coding, const Visitor& visit) {
  for (Count block = 0; block < math::divide_up(values.count, coding.block); ++block) {
    const Range range = block_range(block, coding.block, values.count);
    const math::Extent extent = coding.chosen != nullptr ? coding.chosen[block]
                                : coding.known.above >= 0
                                    ? coding.known
                                    : math::Extent{absmax_of(values, range, math::upper_side(coding)),
                                                   absmax_of(values, range, math::Side::negative)};
    const math::BlockScale scale = math::block_scale(coding, extent, block);
    for (Count i = range.begin; i < range.end; ++i) {
      const float value = value_at(values, i);
      visit(i, value, math::encode(coding, math::finite_or_zero(value), scale), block, scale);
    }
  }
}

void encode_gguf(const Values& values, const math::CodingArgs& coding, std::uint8_t* blocks) {
  std::vector<float> coded(values.count);
  for (Count i = 0; i < values.count; ++i)
    coded[i] = math::clamp_magnitude(math::finite_or_zero(value_at(values, i)), coding.clip);
  coding.gguf->encode(coded.data(), values.count / coding.gguf->block_values, scalar_sub_block_kernels(),
                      blocks);
}

std::vector<float> decode_gguf(const std::uint8_t* blocks, const math::CodingArgs& coding, Count count) {
  std::vector<float> restored(count);
  coding.gguf->decode(blocks, count / coding.gguf->block_values, restored.data());
  return restored;
}

class ReferenceQueue final : public HostQueue {
 public:
  GradientKernels& gradients() override { return scalar_gradient_kernels(); }
  AdamKernels& adam() override { return scalar_adam_kernels(); }
  ModelKernels& model() override { return scalar_model_kernels(); }

  void checksum(const float* values, Count count, std::uint32_t* xor_of_bits) override {
    std::uint32_t bits = 0;
    for (Count i = 0; i < count; ++i) bits ^= math::bits_of(values[i]);
    *xor_of_bits = bits;
  }

  void block_absmax(const Values& values, Count block, math::Side side, float* absmax) override {
    for (Count i = 0; i < math::divide_up(values.count, block); ++i) {
      absmax[i] = absmax_of(values, block_range(i, block, values.count), side);
    }
  }

  void quantize(const Values& values, const math::CodingArgs& coding, std::uint8_t* codes,
                void* scales) override {
    if (coding.gguf != nullptr) return encode_gguf(values, coding, codes);
    encode_each(values, coding, [&](Count i, float, int code, Count block, const math::BlockScale& scale) {
      math::store_scale(coding, scales, block, scale.stored, scale.zero);
      math::store_code(coding, codes, i, code);
    });
  }

  void restore(const std::uint8_t* codes, const void* scales, const math::CodingArgs& coding, Count count,
               DType dtype, void* out) override {
    std::vector<float> restored =
        coding.gguf != nullptr ? decode_gguf(codes, coding, count) : std::vector<float>();
    for (Count i = restored.size(); i < count; ++i)
      restored.push_back(math::decode(coding, math::load_code(coding, codes, i),
                                      math::load_scale(coding, scales, i / coding.block)));
    visit_dtype(dtype, [&]<class T>(T) {
      std::ranges::transform(restored, static_cast<T*>(out), math::from_float<T>);
    });
  }

  void measure(const Values& values, const math::CodingArgs& coding, RowCut cut,
               math::ErrorSums* rows) override {
    std::vector<float> restored(values.count);
    if (coding.gguf != nullptr) {
      std::vector<std::uint8_t> blocks(kernel_code_bytes(coding, values.count));
      encode_gguf(values, coding, blocks.data());
      restored = decode_gguf(blocks.data(), coding, values.count);
    } else {
      encode_each(values, coding, [&](Count i, float, int code, Count, const math::BlockScale& scale) {
        restored[i] = math::decode(coding, code, scale);
      });
    }
    measure_restored(values, restored.data(), cut, rows);
  }

  void measure_restored(const Values& values, const float* restored, RowCut cut,
                        math::ErrorSums* rows) override {
    std::fill_n(rows, cut.rows_touched(values.count), math::ErrorSums{});
    for (Count i = 0; i < values.count; ++i)
      math::add_error(rows[(cut.first_column + i) / cut.columns], value_at(values, i), restored[i]);
  }
};

class ReferenceBackend final : public HostBackend {
 public:
  [[nodiscard]] std::string name() const override { return "reference"; }
  [[nodiscard]] std::string description() const override { return "reference, scalar"; }
  [[nodiscard]] const SubBlockKernels* sub_block_kernels() const override {
    return &scalar_sub_block_kernels();
  }
  [[nodiscard]] std::unique_ptr<Queue> make_queue() const override {
    return std::make_unique<ReferenceQueue>();
  }
};

}  // namespace

const Backend& reference_backend() {
  static const ReferenceBackend backend;
  return backend;
}

}  // namespace quantscope
