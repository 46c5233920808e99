#include "engine/compute/cpu/cpu_backend.h"

#include <hwy/cache_control.h>

#include <algorithm>

#include "engine/compute/cpu/vector_kernels.h"
#include "engine/compute/host_backend.h"
#include "engine/math/codes.h"

namespace quantscope {
namespace {

using cpu::kPieceValues;

// Calls visit(range, first_block) for pieces that are either whole blocks or a part of one block.
template <class Visitor>
void for_each_piece(Count count, Count block, const Visitor& visit) {
  const Count stride = block <= kPieceValues ? kPieceValues / block * block : block;
  for (Count start = 0; start < count; start += stride) {
    const Count stop = std::min(start + stride, count);
    for (Count begin = start; begin < stop; begin += kPieceValues) {
      visit(Range{begin, std::min(begin + kPieceValues, stop)}, start / block);
    }
  }
}

class CpuQueue final : public HostQueue {
 public:
  explicit CpuQueue(const cpu::VectorKernels& kernels) : kernels_(kernels) {}

  GradientKernels& gradients() override { return kernels_.gradients; }
  AdamKernels& adam() override { return kernels_.adam; }

  void checksum(const float* values, Count count, std::uint32_t* xor_of_bits) override {
    *xor_of_bits = kernels_.checksum(values, count);
  }

  void block_absmax(const Values& values, Count block, float* absmax) override {
    if (block > kPieceValues && find_finite_absmax(values, block, absmax)) return;
    for_each_piece(values.count, block, [&](Range range, Count first_block) {
      find_absmax(load(values, range, block));
      if (range.begin % block == 0) {
        std::copy_n(piece_.absmax.begin(), piece_.blocks(), absmax + first_block);
      } else {
        absmax[first_block] = std::max(absmax[first_block], piece_.absmax[0]);
      }
    });
  }

  void quantize(const Values& values, const math::Coding& coding, std::uint8_t* codes,
                void* scales) override {
    for_each_scaled_piece(values, coding, Reading::maybe_in_place, [&](Range range, Count first_block) {
      kernels_.encode(piece_, coding, codes + math::code_bytes(coding.family, range.begin));
      const Count blocks = piece_.blocks();
      const math::ScaleStorage storage = coding.storage;
      for (Count i = 0; i < blocks; ++i)
        math::store_scale(storage, scales, first_block + i, piece_.stored_scale[i]);
    });
    hwy::FlushStream();
  }

  void restore(const std::uint8_t* codes, const void* scales, const math::Coding& coding, Count count,
               DType dtype, void* out) override {
    for_each_piece(count, coding.block, [&](Range range, Count first_block) {
      set_extent(range, coding.block);
      const Count blocks = piece_.blocks();
      for (Count i = 0; i < blocks; ++i)
        piece_.decode_scale[i] = math::load_scale(coding, scales, first_block + i);
      void* target = static_cast<std::byte*>(out) + range.begin * size_of(dtype);
      float* floats = dtype == DType::f32 ? static_cast<float*>(target) : piece_.values.data();
      kernels_.decode(piece_, coding, codes + math::code_bytes(coding.family, range.begin), floats);
      if (floats != target) kernels_.narrow(floats, piece_.count, dtype, target);
    });
  }

  void measure(const Values& values, const math::Coding& coding, RowCut cut, math::ErrorSums* rows) override {
    std::fill_n(rows, cut.rows_touched(values.count), math::ErrorSums{});
    math::ErrorSums* row = rows;
    Count left_in_row = cut.columns - cut.first_column;
    for_each_scaled_piece(values, coding, Reading::copied, [&](Range, Count) {
      for (Count begin = 0; begin < piece_.count;) {
        const Count length = std::min<Count>(left_in_row, piece_.count - begin);
        measure_within_row(coding, {begin, begin + length}, *row);
        begin += length;
        left_in_row -= length;
        if (left_in_row == 0) {
          ++row;
          left_in_row = cut.columns;
        }
      }
    });
  }

 private:
  enum class Reading : std::uint8_t { copied, maybe_in_place };

  // False when a value is not finite, which takes the slower way.
  bool find_finite_absmax(const Values& values, Count block, float* absmax) const {
    for (Count begin = 0; begin < values.count; begin += block, ++absmax) {
      *absmax = kernels_.largest_magnitude(values.slice(begin, std::min(block, values.count - begin)));
      if (!math::is_finite(*absmax)) return false;
    }
    return true;
  }

  void set_extent(Range range, Count block) {
    piece_.count = range.size();
    piece_.block = std::min(block, range.size());
  }

  void aim(const Values& values, Range range, Count block, const float* source) {
    piece_.source = source;
    set_extent(range, block);
    const Count upcoming = std::min(range.end, values.count - range.size());
    piece_.upcoming = static_cast<const std::byte*>(values.slice(upcoming, 0).data);
    piece_.upcoming_value_size = size_of(values.dtype);
  }

  // Fills the piece and returns its absmax.
  float load(const Values& values, Range range, Count block) {
    aim(values, range, block, piece_.values.data());
    float absmax = kernels_.widen(values.slice(range.begin, range.size()), piece_.values.data());
    has_nonfinite_ = !math::is_finite(absmax);
    if (has_nonfinite_) {
      absmax = 0;
      for (Count i = 0; i < piece_.count; ++i) {
        was_nonfinite_[i] = !math::is_finite(piece_.values[i]);
        piece_.values[i] = math::finite_or_zero(piece_.values[i]);
        absmax = std::max(absmax, fabsf(piece_.values[i]));
      }
    }
    return absmax;
  }

  void find_absmax(float of_whole_piece) {
    if (piece_.block == piece_.count) {
      piece_.absmax[0] = of_whole_piece;
    } else {
      kernels_.find_absmax(piece_);
    }
  }

  template <class Visitor>
  void for_each_scaled_piece(const Values& values, const math::Coding& coding, Reading reading,
                             const Visitor& visit) {
    const bool needs_sweep = coding.known_absmax < 0 && coding.block > kPieceValues;
    float outer_absmax = coding.known_absmax;  // of the block that the piece is a part of
    for_each_piece(values.count, coding.block, [&](Range range, Count first_block) {
      if (needs_sweep && range.begin % coding.block == 0) {
        const Count length = std::min(coding.block, values.count - range.begin);
        block_absmax(values.slice(range.begin, length), length, &outer_absmax);
      }
      // With the absmax known, a copy would only leave the memory idle while it is made.
      if (reading == Reading::maybe_in_place && outer_absmax >= 0 && values.dtype == DType::f32 &&
          range.end + cpu::kPieceSlack <= values.count) {
        aim(values, range, coding.block, static_cast<const float*>(values.data) + range.begin);
        find_absmax(outer_absmax);
      } else {
        const float piece_absmax = load(values, range, coding.block);
        find_absmax(outer_absmax >= 0 ? outer_absmax : piece_absmax);
      }
      kernels_.find_scales(piece_, coding, first_block);
      visit(range, first_block);
    });
  }

  void measure_within_row(const math::Coding& coding, Range range, math::ErrorSums& row) {
    if (has_nonfinite_) {
      row.nonfinite +=
          static_cast<Count>(std::count(&was_nonfinite_[range.begin], &was_nonfinite_[range.end], true));
    }
    if (const math::ShortSums sums = kernels_.measure(piece_, coding, range.begin, range.end);
        is_precise(sums)) {
      merge(row, sums);
      return;
    }
    for (Count i = range.begin; i < range.end; ++i) {
      const Count block = i / piece_.block;
      const int code = math::encode(coding, piece_.values[i], piece_.encode_scale[block]);
      math::add_error(row, piece_.values[i], math::decode(coding, code, piece_.decode_scale[block]));
    }
  }

  cpu::Piece piece_{};
  const cpu::VectorKernels& kernels_;
  bool has_nonfinite_ = false;
  cpu::PieceArray<bool> was_nonfinite_{};
};

class CpuBackend final : public HostBackend {
 public:
  explicit CpuBackend(const cpu::VectorKernels& kernels) : kernels_(kernels) {}

  [[nodiscard]] std::string name() const override { return "cpu"; }
  [[nodiscard]] std::string description() const override { return std::string("CPU, ") + kernels_.target; }
  [[nodiscard]] std::unique_ptr<Queue> make_queue() const override {
    return std::make_unique<CpuQueue>(kernels_);
  }

 private:
  const cpu::VectorKernels& kernels_;
};

}  // namespace

const Backend& cpu_backend() {
  static const CpuBackend backend(cpu::widest_kernels());
  return backend;
}

std::string widest_vector_target() {
  return cpu::widest_kernels().target;
}

const std::vector<std::unique_ptr<Backend>>& cpu_backends_by_target() {
  static const auto backends = [] {
    std::vector<std::unique_ptr<Backend>> all;
    for (const auto* kernels : cpu::supported_kernels())
      all.push_back(std::make_unique<CpuBackend>(*kernels));
    return all;
  }();
  return backends;
}

}  // namespace quantscope
