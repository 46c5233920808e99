// Adam's step for the levels of engine/math/moment_levels.h. The compiler vectorises its loops for each
// target.
#include <algorithm>

#include "engine/math/moment_draws.h"
#include "engine/math/moment_levels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/backends/cpu/vector_moment_levels.cpp"
#include <hwy/foreach_target.h>

#include "engine/backends/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quantscope::cpu::HWY_NAMESPACE {
namespace {

using math::Moments;

HWY_INLINE float finite_absmax(const float* values, Count count) {
  std::uint32_t largest = 0;
  for (Count i = 0; i < count; ++i) {
    const std::uint32_t bits = math::bits_of(fabsf(values[i]));
    largest = std::max(largest, bits & math::mask_of(bits <= math::bits_of(FLT_MAX)));
  }
  return math::float_from_bits(largest);
}

// Holds the codes and the new moments of a block, or of a piece of a long one.
template <class Levels>
class HeldPiece {
 public:
  static constexpr Count kCapacity = 256;

  // Decodes and updates the moments, and returns the absmax of those that are finite.
  HWY_INLINE Moments advance(const AdamRun& run, Range piece, const Moments scales) {
    const math::AdamStep step = run.step;
    const Count count = piece.size();
    const float* HWY_RESTRICT gradients = run.gradients + piece.begin;
    unpack(run.state.m, piece, m_codes_.data());
    unpack(run.state.v, piece, v_codes_.data());
    for (Count i = 0; i < count; ++i) {
      const Moments moments =
          math::next_moments(step, Levels::decode({m_codes_[i], v_codes_[i]}, scales), gradients[i]);
      m_[i] = moments.m;
      v_[i] = moments.v;
    }
    return Levels::kHasScales ? Moments{finite_absmax(m_.data(), count), finite_absmax(v_.data(), count)}
                              : Moments{};
  }

  // Updates the parameters and stores the codes. Returns the number of positive v that were stored as zero.
  HWY_INLINE Count finish(const AdamRun& run, Range piece, const Moments scales) {
    const math::AdamStep step = run.step;
    const math::StateCoding coding = run.coding;
    const Count count = piece.size();
    float* HWY_RESTRICT parameters = run.parameters + piece.begin;
    const std::uint32_t skipped = coding.skips_nonfinite ? math::bits_of(FLT_MAX) : UINT32_MAX;
    for (Count i = 0; i < count; ++i) {
      const float next = math::next_parameter(step, parameters[i], {m_[i], v_[i]});
      parameters[i] = math::bits_of(fabsf(m_[i])) > skipped ? parameters[i] : next;
    }
    coding.is_stochastic ? encode<true>(coding, count, scales, draw(run.draws, piece))
                         : encode<false>(coding, count, scales, words_.data());
    pack(m_codes_.data(), piece, run.state.m);
    pack(v_codes_.data(), piece, run.state.v);
    unsigned lost = 0;
    if (run.lost_v == nullptr) return 0;
    for (Count i = 0; i < count; ++i) {
      const bool is_zero = Levels::decode({0, v_codes_[i]}, {1, 1}).v == 0;
      lost += math::mask_of(is_zero) & math::mask_of(math::bits_of(v_[i]) - 1 < math::bits_of(FLT_MAX)) & 1U;
    }
    return lost;
  }

 private:
  using Slot = std::conditional_t<Levels::kBits == 16, std::uint16_t, std::uint8_t>;

  // A piece of four-bit codes has an even start and an even length.
  static HWY_INLINE void unpack(const void* stored, Range piece, int* HWY_RESTRICT codes) {
    const Slot* HWY_RESTRICT slots =
        static_cast<const Slot*>(stored) + piece.begin / (Levels::kBits == 4 ? 2 : 1);
    if constexpr (Levels::kBits == 4) {
      for (Count i = 0; i < piece.size() / 2; ++i) {
        codes[2 * i] = slots[i] >> 4;
        codes[2 * i + 1] = slots[i] & 15;
      }
    } else {
      std::copy_n(slots, piece.size(), codes);
    }
  }

  static HWY_INLINE void pack(const int* HWY_RESTRICT codes, Range piece, void* stored) {
    constexpr Count kInSlot = Levels::kBits == 4 ? 2 : 1;
    Slot* HWY_RESTRICT slots = static_cast<Slot*>(stored) + piece.begin / kInSlot;
    const Count count = piece.size() / kInSlot;
    for (Count i = 0; i < count; ++i)
      slots[i] = static_cast<Slot>(kInSlot == 2 ? codes[2 * i] << 4 | codes[2 * i + 1] : codes[i]);
  }

  // Returns a random word for each value of the piece.
  HWY_INLINE const std::uint32_t* draw(const math::MomentDraws draws, Range piece) {
    const Count phase = (draws.first + piece.begin) % math::kDrawsAtOnce;
    const Count first_quad = (draws.first + piece.begin) / math::kDrawsAtOnce;
    const Count quads = math::divide_up(piece.size() + phase, math::kDrawsAtOnce);
    for (Count quad = 0; quad < quads; ++quad) {
      const math::DrawWords words = math::draw_words(draws, first_quad + quad);
      for (Count i = 0; i < math::kDrawsAtOnce; ++i) words_[quad * math::kDrawsAtOnce + i] = words.v[i];
    }
    return &words_[phase];
  }

  template <bool kIsStochastic>
  HWY_INLINE void encode(const math::StateCoding& coding, Count count, const Moments scales,
                         const std::uint32_t* HWY_RESTRICT words) {
    for (Count i = 0; i < count; ++i) {
      const math::MomentCodes codes =
          Levels::template encode<kIsStochastic>(coding, math::storable({m_[i], v_[i]}), scales,
                                                 kIsStochastic ? math::draws_in(words[i]) : Moments{});
      m_codes_[i] = codes.m;
      v_codes_[i] = codes.v;
    }
  }

  alignas(64) std::array<float, kCapacity> m_;
  alignas(64) std::array<float, kCapacity> v_;
  alignas(64) std::array<int, kCapacity> m_codes_;
  alignas(64) std::array<int, kCapacity> v_codes_;
  std::array<std::uint32_t, kCapacity + math::kDrawsAtOnce> words_;
};

// Most pieces of a long block are advanced twice, first to find its absmax.
template <class Levels>
HWY_NOINLINE void step_blocks(const AdamRun run) {
  constexpr Count kPiece = HeldPiece<Levels>::kCapacity;
  const Count length = Levels::kHasScales ? run.coding.block : kPiece;
  HeldPiece<Levels> held;
  Moments ones{1, 1};
  Count lost = 0;
  for (Count begin = 0; begin < run.state.count; begin += length) {
    const Count end = std::min(begin + length, run.state.count);
    Moments& scales = Levels::kHasScales ? static_cast<Moments*>(run.state.scales)[begin / length] : ones;
    Moments absmax = run.coding.first_absmax();
    for (Count first = begin + kPiece; first < end; first += kPiece)
      absmax = math::widen_absmax(absmax, held.advance(run, {first, std::min(first + kPiece, end)}, scales));
    for (Count first = begin; first < end; first += kPiece) {
      const Range piece{first, std::min(first + kPiece, end)};
      absmax = math::widen_absmax(absmax, held.advance(run, piece, scales));
      lost += held.finish(run, piece, Levels::scales_for(absmax));
    }
    scales = Levels::scales_for(absmax);
  }
  if (run.lost_v != nullptr) *run.lost_v = static_cast<double>(lost);
}

}  // namespace

void step_with_levels(const AdamRun& run) {
  math::with_levels_of(run.coding.codec, [&]<class Levels>(Levels) { step_blocks<Levels>(run); });
}

}  // namespace quantscope::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
