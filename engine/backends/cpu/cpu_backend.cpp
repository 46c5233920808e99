#include "engine/backends/cpu/cpu_backend.h"

#include <hwy/cache_control.h>

#include <algorithm>
#include <utility>

#include "engine/backends/cpu/vector_kernels.h"
#include "engine/backends/host_backend.h"
#include "engine/formats/format.h"
#include "engine/formats/gguf_types.h"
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

// Walks through consecutive pieces and cuts them where a row ends, or where a float32 sum would grow too
// long.
class RowWalk {
 public:
  RowWalk(RowCut cut, Count values, Count longest, math::ErrorSums* rows)
      : row_(rows), longest_(longest), columns_(cut.columns), left_(cut.columns - cut.first_column) {
    std::fill_n(rows, cut.rows_touched(values), math::ErrorSums{});
  }

  template <class Visitor>
  void for_each_row(Count count, const Visitor& visit) {
    for (Count begin = 0, length = 0; begin < count; begin += length) {
      length = std::min({left_, count - begin, longest_});
      visit(Range{begin, begin + length}, *row_);
      left_ -= length;
      if (left_ > 0) continue;
      ++row_;
      left_ = columns_;
    }
  }

 private:
  math::ErrorSums* row_;
  Count longest_;
  Count columns_;
  Count left_;
};

class CpuQueue final : public HostQueue {
 public:
  explicit CpuQueue(const cpu::VectorKernels& kernels) : kernels_(kernels) {}

  GradientKernels& gradients() override { return kernels_.gradients; }
  AdamKernels& adam() override { return kernels_.adam; }
  ModelKernels& model() override { return kernels_.model; }

  void checksum(const float* values, Count count, std::uint32_t* xor_of_bits) override {
    *xor_of_bits = kernels_.checksum(values, count);
  }

  void block_absmax(const Values& values, Count block, math::Side side, float* absmax) override {
    if (block > kPieceValues && side == math::Side::both && find_finite_absmax(values, block, absmax)) return;
    for_each_piece(values.count, block, [&](Range range, Count first_block) {
      find_absmax(load(values, range, block), side, piece_.above);
      if (range.begin % block == 0) {
        std::copy_n(piece_.above.begin(), piece_.blocks(), absmax + first_block);
      } else {
        absmax[first_block] = std::max(absmax[first_block], piece_.above[0]);
      }
    });
  }

  void quantize(const Values& values, const math::CodingArgs& coding, std::uint8_t* codes,
                void* scales) override {
    if (encodes_fused(values, coding, codes)) return;
    if (coding.gguf != nullptr) {
      return for_each_piece(values.count, coding.block, [&](Range range, Count) {
        const Values own = values.slice(range.begin, range.size());
        std::uint8_t* blocks = codes + kernel_code_bytes(coding, range.begin);
        if (own.dtype == DType::f32 && kernels_.largest_magnitude(own) <= coding.clip)
          return coding.gguf->encode(static_cast<const float*>(own.data), own.count / coding.block,
                                     kernels_.parts, blocks);
        load(values, range, coding.block);
        encode_gguf(coding, blocks);
      });
    }
    // This is a local copy, so the compiler knows that the stores below cannot change it.
    const math::Coding rule{.family = coding.family, .storage = coding.storage};
    for_each_scaled_piece(values, coding, Reading::maybe_in_place, [&](Range range, Count first_block) {
      kernels_.coding.encode(piece_, coding, codes + math::slot_bytes(coding, range.begin));
      const Count blocks = piece_.blocks();
      for (Count i = 0; i < blocks; ++i)
        math::store_scale(rule, scales, first_block + i, piece_.stored_scale[i], piece_.zero[i]);
    });
    hwy::FlushStream();
  }

  void restore(const std::uint8_t* codes, const void* scales, const math::CodingArgs& coding, Count count,
               DType dtype, void* out) override {
    for_each_piece(count, coding.block, [&](Range range, Count first_block) {
      set_extent(range, coding.block);
      const std::uint8_t* own = codes + kernel_code_bytes(coding, range.begin);
      void* target = static_cast<std::byte*>(out) + range.begin * size_of(dtype);
      float* floats = dtype == DType::f32 ? static_cast<float*>(target) : piece_.restored.data();
      if (coding.gguf != nullptr) {
        coding.gguf->decode(own, piece_.blocks(), floats);
      } else {
        load_scales(coding, scales, first_block);
        kernels_.coding.decode(piece_, coding, own, floats);
      }
      if (floats != target) kernels_.narrow(floats, piece_.count, dtype, target);
    });
  }

  void measure(const Values& values, const math::CodingArgs& coding, RowCut cut,
               math::ErrorSums* rows) override {
    if (kernels_.fused.measure(values, coding, cut, piece_, rows)) return;
    RowWalk walk(cut, values.count, kernels_.coding.longest_sum, rows);
    if (coding.gguf != nullptr) {
      return for_each_piece(values.count, coding.block, [&](Range range, Count) {
        load(values, range, coding.block);
        encode_gguf(coding, piece_.code_bytes());
        coding.gguf->decode(piece_.code_bytes(), piece_.blocks(), piece_.restored.data());
        compare(walk);
      });
    }
    const bool at_once = kernels_.coding.measures_at_once(coding);
    for_each_scaled_piece(values, coding, Reading::copied, [&](Range, Count) {
      if (at_once && !has_nonfinite_) return measure_at_once(coding, walk);
      kernels_.coding.round_trip(piece_, coding);
      compare(walk);
    });
  }

  void measure_restored(const Values& values, const float* restored, RowCut cut,
                        math::ErrorSums* rows) override {
    RowWalk walk(cut, values.count, kernels_.coding.longest_sum, rows);
    for_each_piece(values.count, kPieceValues, [&](Range range, Count) {
      load(values, range, kPieceValues);
      std::copy_n(restored + range.begin, range.size(), piece_.restored.begin());
      compare(walk);
    });
  }

 private:
  enum class Reading : std::uint8_t { copied, maybe_in_place };

  // Returns false if a value is not finite. The caller then takes the slower path, which skips such values.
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

  void find_absmax(float of_whole_piece, math::Side side, cpu::PieceArray<float>& absmax) const {
    if (piece_.block == piece_.count && side == math::Side::both) {
      absmax[0] = of_whole_piece;
    } else {
      kernels_.find_absmax(piece_, side, absmax.data());
    }
  }

  void load_scales(const math::CodingArgs coding, const void* scales, Count first_block) {
    const Count blocks = piece_.blocks();
    for (Count i = 0; i < blocks; ++i) {
      const math::BlockScale scale = math::load_scale(coding, scales, first_block + i);
      piece_.decode_scale[i] = scale.decode;
      piece_.zero[i] = scale.zero;
    }
  }

  bool encodes_fused(const Values& values, const math::Coding& coding, std::uint8_t* blocks) const {
    return coding.gguf != nullptr && coding.gguf->name == "q4_0" && coding.clip >= FLT_MAX &&
           kernels_.fused.encode_q4_0(values, blocks);
  }

  void encode_gguf(const math::Coding& coding, std::uint8_t* blocks) {
    if (encodes_fused({piece_.values.data(), DType::f32, piece_.count}, coding, blocks)) return;
    const bool clips = coding.clip < FLT_MAX;
    for (Count i = 0; clips && i < piece_.count; ++i)
      piece_.restored[i] = math::clamp_magnitude(piece_.values[i], coding.clip);
    coding.gguf->encode((clips ? piece_.restored : piece_.values).data(), piece_.blocks(), kernels_.parts,
                        blocks);
  }

  template <class Visitor>
  void for_each_scaled_piece(const Values& values, const math::CodingArgs& coding, Reading reading,
                             const Visitor& visit) {
    const bool has_sides = coding.family == math::Family::affine;
    const bool needs_sweep =
        coding.known.above < 0 && coding.chosen == nullptr && coding.block > kPieceValues;
    math::Extent outer = coding.known;  // the extent of the long block that contains this piece
    for_each_piece(values.count, coding.block, [&](Range range, Count first_block) {
      if (needs_sweep && range.begin % coding.block == 0) {
        const Values block = values.slice(range.begin, std::min(coding.block, values.count - range.begin));
        block_absmax(block, block.count, math::upper_side(coding), &outer.above);
        if (has_sides) block_absmax(block, block.count, math::Side::negative, &outer.below);
      }
      // If the absmax is already known, the values need no copy, and making one would leave the memory bus
      // idle.
      const bool in_place = reading == Reading::maybe_in_place && outer.above >= 0 &&
                            values.dtype == DType::f32 && range.end + cpu::kPieceSlack <= values.count;
      if (in_place) aim(values, range, coding.block, static_cast<const float*>(values.data) + range.begin);
      const float absmax = in_place ? 0 : load(values, range, coding.block);
      if (coding.chosen != nullptr || outer.above >= 0) {
        const math::Extent* given = coding.chosen != nullptr ? coding.chosen + first_block : &outer;
        for (Count i = 0, blocks = piece_.blocks(); i < blocks; ++i) {
          piece_.above[i] = given[i].above;
          piece_.below[i] = given[i].below;
        }
      } else {
        find_absmax(absmax, math::upper_side(coding), piece_.above);
        if (has_sides) find_absmax(absmax, math::Side::negative, piece_.below);
      }
      kernels_.coding.find_scales(piece_, coding, first_block);
      visit(range, first_block);
    });
  }

  void measure_at_once(const math::CodingArgs& coding, RowWalk& walk) {
    bool is_restored = false;
    walk.for_each_row(piece_.count, [&](Range range, math::ErrorSums& row) {
      const math::ShortSums sums = kernels_.coding.measure(piece_, coding, range.begin, range.end);
      if (!is_precise(sums) && !std::exchange(is_restored, true)) kernels_.coding.round_trip(piece_, coding);
      add_to_row(sums, range, row);
    });
  }

  void compare(RowWalk& walk) {
    walk.for_each_row(piece_.count, [&](Range range, math::ErrorSums& row) {
      for (Count i = range.begin; has_nonfinite_ && i < range.end; ++i) {
        if (!was_nonfinite_[i]) continue;
        piece_.restored[i] = 0;
        ++row.nonfinite;
      }
      add_to_row(kernels_.coding.compare(piece_, range.begin, range.end), range, row);
    });
  }

  void add_to_row(const math::ShortSums& sums, Range range, math::ErrorSums& row) const {
    if (is_precise(sums)) return merge(row, sums);
    for (Count i = range.begin; i < range.end; ++i)
      math::add_error(row, piece_.values[i], piece_.restored[i]);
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
  [[nodiscard]] const SubBlockKernels* sub_block_kernels() const override { return &kernels_.parts; }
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
