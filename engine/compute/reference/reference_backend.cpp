#include "engine/compute/reference/reference_backend.h"

#include <algorithm>

#include "engine/compute/host_backend.h"
#include "engine/compute/reference/scalar_adam.h"
#include "engine/compute/reference/scalar_gradients.h"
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

float absmax_of(const Values& values, Range range) {
  float absmax = 0;
  for (Count i = range.begin; i < range.end; ++i) {
    absmax = std::max(absmax, fabsf(math::finite_or_zero(value_at(values, i))));
  }
  return absmax;
}

// Calls visit(index, value, code, block, scale) for every value in order.
template <class Visitor>
void encode_each(const Values& values, const math::Coding& coding, const Visitor& visit) {
  for (Count block = 0; block < math::divide_up(values.count, coding.block); ++block) {
    const Range range = block_range(block, coding.block, values.count);
    const float absmax = coding.known_absmax >= 0 ? coding.known_absmax : absmax_of(values, range);
    const math::BlockScale scale = math::block_scale(coding, absmax, block);
    for (Count i = range.begin; i < range.end; ++i) {
      const float value = value_at(values, i);
      visit(i, value, math::encode(coding, math::finite_or_zero(value), scale.encode), block, scale);
    }
  }
}

class ReferenceQueue final : public HostQueue {
 public:
  GradientKernels& gradients() override { return scalar_gradient_kernels(); }
  AdamKernels& adam() override { return scalar_adam_kernels(); }

  void checksum(const float* values, Count count, std::uint32_t* xor_of_bits) override {
    std::uint32_t bits = 0;
    for (Count i = 0; i < count; ++i) bits ^= math::bits_of(values[i]);
    *xor_of_bits = bits;
  }

  void block_absmax(const Values& values, Count block, float* absmax) override {
    for (Count i = 0; i < math::divide_up(values.count, block); ++i) {
      absmax[i] = absmax_of(values, block_range(i, block, values.count));
    }
  }

  void quantize(const Values& values, const math::Coding& coding, std::uint8_t* codes,
                void* scales) override {
    int previous = 0;
    encode_each(values, coding, [&](Count i, float, int code, Count block, const math::BlockScale& scale) {
      math::store_scale(coding.storage, scales, block, scale.stored);
      if (coding.family == math::Family::integer) {
        codes[i] = static_cast<std::uint8_t>(code);
      } else if (i % 2 == 0) {
        codes[i / 2] = math::pack_nibbles(code, coding.codebook.zero_code, coding.nibbles);
      } else {
        codes[i / 2] = math::pack_nibbles(previous, code, coding.nibbles);
      }
      previous = code;
    });
  }

  void restore(const std::uint8_t* codes, const void* scales, const math::Coding& coding, Count count,
               DType dtype, void* out) override {
    visit_dtype(dtype, [&]<class T>(T) {
      for (Count i = 0; i < count; ++i) {
        const float scale = math::load_scale(coding, scales, i / coding.block);
        static_cast<T*>(out)[i] =
            math::from_float<T>(math::decode(coding, math::load_code(coding, codes, i), scale));
      }
    });
  }

  void measure(const Values& values, const math::Coding& coding, RowCut cut, math::ErrorSums* rows) override {
    std::fill_n(rows, cut.rows_touched(values.count), math::ErrorSums{});
    encode_each(values, coding, [&](Count i, float value, int code, Count, const math::BlockScale& scale) {
      math::add_error(rows[(cut.first_column + i) / cut.columns], value,
                      math::decode(coding, code, scale.decode));
    });
  }
};

class ReferenceBackend final : public HostBackend {
 public:
  [[nodiscard]] std::string name() const override { return "reference"; }
  [[nodiscard]] std::string description() const override { return "reference, scalar"; }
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
