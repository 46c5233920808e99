// The vector implementation of StripKernels.
#include <algorithm>
#include <cmath>
#include <vector>

#include "engine/backends/cpu/strip_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/backends/cpu/vector_strips.cpp"
#include <hwy/foreach_target.h>

#include "engine/backends/cpu/vector_exact-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quantscope::cpu::HWY_NAMESPACE {
namespace {

void round_strip(const StripRounding& given, Count count, RoundedStrip& strip) {
  const StripRounding how = given;  // a local copy, which no store can alias
  const Floats lowest = splat(how.lowest);
  const Floats highest = splat(how.highest);
  for (Count i = 0; i < count; i += kLanes) {
    const Floats x = load(&strip.x[i]) - splat(how.offset);
    const Floats u = saturate(x / splat(how.step));
    const Floats within = hn::Min(hn::Max(u, lowest), highest);
    const Floats level = how.takes_signs        ? hn::IfThenElse(u < hn::Zero(kFloats), lowest, highest)
                         : how.draws != nullptr ? hn::Min(hn::Floor(within + load(&(*how.draws)[i])), highest)
                         : how.ties == math::Rounding::even ? hn::Round(within)
                                                            : round_away(within);
    const Floats q = level + hn::Zero(kFloats);  // never -0
    store(x, &strip.x[i]);
    store(u, &strip.u[i]);
    store(q, &strip.q[i]);
    store(saturate(q * splat(how.step) + splat(how.offset)), &strip.forward[i]);
  }
}

// A value on the interpreter's stack. One that is the same for the whole strip has a single vector.
struct Slot {
  const float* values;
  Count mask;  // of a position, which is zero for a single vector

  [[nodiscard]] HWY_INLINE Floats at(Count i) const { return load(values + (i & mask)); }
};

HWY_INLINE Floats one_where(Choice choice) {
  return hn::IfThenElseZero(choice, splat(1));
}

HWY_INLINE Choice is_true(Floats value) {
  return hn::Not(value == hn::Zero(kFloats));
}

// Returns `result`, but NaN where the operand is NaN.
HWY_INLINE Floats unless_nan(Floats operand, Floats result) {
  return hn::IfThenElse(hn::IsNaN(operand), operand, result);
}

template <Operation kOperation>
HWY_INLINE Floats computed(Floats a, Floats b, Floats c) {
  using enum Operation;
  const Floats one = splat(1);
  switch (kOperation) {
    case negate: return hn::Neg(a);
    case abs: return hn::Abs(a);
    case sign: return unless_nan(a, hn::IfThenElseZero(is_true(a), hn::CopySign(one, a)));
    case sqrt: return hn::Sqrt(a);
    case exp:
      return unless_nan(a, hn::IfThenElse(a > splat(math::kExponentLimit), splat(INFINITY), exponential(a)));
    case tanh: return unless_nan(a, hn::CopySign(one - splat(2) / (exponential(hn::Abs(a + a)) + one), a));
    case add: return a + b;
    case subtract: return a - b;
    case multiply: return a * b;
    case divide: return a / b;
    case min: return unless_nan(a, unless_nan(b, hn::Min(a, b)));
    case max: return unless_nan(a, unless_nan(b, hn::Max(a, b)));
    case less: return one_where(a < b);
    case at_most: return one_where(hn::Le(a, b));
    case greater: return one_where(a > b);
    case at_least: return one_where(hn::Ge(a, b));
    case equal: return one_where(a == b);
    case unequal: return one_where(hn::Not(a == b));
    case both: return one_where(hn::And(is_true(a), is_true(b)));
    case either: return one_where(hn::Or(is_true(a), is_true(b)));
    default: return hn::IfThenElse(is_true(a), b, c);
  }
}

using Loop = void (*)(Slot a, Slot b, Slot c, Count count, float* out);

template <Operation kOperation>
void run_operation(Slot a, Slot b, Slot c, Count count, float* out) {
  if constexpr (kOperation == Operation::log) {
    for (Count i = 0; i < count; ++i) out[i] = std::log(a.values[i]);
  } else if constexpr (kOperation == Operation::power) {
    if (b.mask == 0 && b.values[0] == 2) return run_operation<Operation::multiply>(a, a, c, count, out);
    // Going down keeps a single vector whole, although `out` may be where it lies.
    for (Count i = count; i-- > 0;) out[i] = std::pow(a.values[i & a.mask], b.values[i & b.mask]);
  } else {
    for (Count i = count; i > 0; i -= kLanes)
      store(computed<kOperation>(a.at(i - kLanes), b.at(i - kLanes), c.at(i - kLanes)), out + i - kLanes);
  }
}

template <std::size_t... kIndices>
constexpr auto loops_of(std::index_sequence<kIndices...> /*indices*/) {
  return std::array<Loop, sizeof...(kIndices)>{run_operation<static_cast<Operation>(kIndices)>...};
}

void evaluate_strip(const Formula& formula, const Operands& operands, Count count, StripArray& out) {
  static constexpr auto kLoops =
      loops_of(std::make_index_sequence<static_cast<std::size_t>(Operation::choose) + 1>());
  thread_local std::vector<StripArray> memory;
  thread_local std::vector<Slot> stack;
  memory.resize(std::max(memory.size(), formula.program().size()));
  stack.resize(memory.size());
  const Count whole = math::divide_up(count, kLanes) * kLanes;
  std::size_t depth = 0;
  for (const Instruction& instruction : formula.program()) {
    const std::size_t taken = instruction.operands();
    depth -= taken;
    float* own = depth == 0 ? out.data() : memory[depth].data();
    if (taken == 0) {
      const Operand operand = instruction.operation == Operation::symbol
                                  ? operands[static_cast<std::size_t>(instruction.symbol)]
                                  : Operand{nullptr, instruction.number};
      store(splat(operand.number), own);
      stack[depth++] = operand.values != nullptr ? Slot{operand.values->data(), ~Count{0}} : Slot{own, 0};
      continue;
    }
    const Slot a = stack[depth];
    const Slot b = stack[depth + std::min<std::size_t>(taken - 1, 1)];
    const Slot c = stack[depth + taken - 1];
    const Count mask = a.mask | b.mask | c.mask;
    kLoops[static_cast<std::size_t>(instruction.operation)](a, b, c, mask == 0 ? kLanes : whole, own);
    stack[depth++] = {own, mask};
  }
  const Slot result = stack[0];
  for (Count i = 0; (result.values != out.data() || result.mask == 0) && i < whole; i += kLanes)
    store(result.at(i), &out[i]);
}

double dot_of_strips(const float* a, const float* b, Count count) {
  const Count whole = count / (2 * kLanes) * (2 * kLanes);
  return dot(a, b, whole) + dot(a + whole, b + whole, count - whole);
}

void smooth_strip(std::span<const float> levels, const StripArray& u, const StripArray& sharpness,
                  Count count, StripArray& out) {
  for (Count i = 0; i < count; i += kLanes) {
    Floats sum = hn::Zero(kFloats);
    for (std::size_t jump = 1; jump < levels.size(); ++jump) {
      const Floats deviations =
          (load(&u[i]) - splat(levels[jump - 1] / 2 + levels[jump] / 2)) * load(&sharpness[i]);
      if (hn::AllFalse(kFloats, hn::Abs(deviations) < splat(6))) continue;
      sum += hn::IfThenElseZero(
          hn::Abs(deviations) < splat(6),
          splat(levels[jump] - levels[jump - 1]) * exponential(deviations * deviations * splat(-0.5F)));
    }
    store(sum * load(&sharpness[i]) * splat(math::kInverseRootTwoPi), &out[i]);
  }
}

// Follows one vector of weights, and returns where their levels have changed.
HWY_INLINE Choice follow_vector(const float* levels, float momentum, std::uint16_t* last_levels,
                                float* frequencies) {
  constexpr float kLeast = 1e-20F;  // keeps the sign, and is not subnormal
  const hn::Rebind<std::uint16_t, FloatTag> shorts;
  const hn::RebindToUnsigned<FloatTag> words;
  const auto short_level = hn::ShiftRight<16>(hn::BitCast(words, load(levels)));
  const Floats change =
      hn::BitCast(kFloats, hn::ShiftLeft<16>(short_level)) -
      hn::BitCast(kFloats, hn::ShiftLeft<16>(hn::PromoteTo(words, hn::LoadU(shorts, last_levels))));
  const Floats before = load(frequencies);
  const Choice has_changed = is_true(change);
  const Floats direction = hn::IfThenElse(has_changed, hn::CopySign(splat(1), change), before);
  const Floats after =
      hn::Abs(before) * splat(1 - momentum) +
      hn::IfThenElseZero(hn::And(has_changed, direction * before < hn::Zero(kFloats)), splat(momentum));
  store(hn::IfThenElseZero(is_true(direction), hn::CopySign(hn::Max(after, splat(kLeast)), direction)),
        frequencies);
  hn::StoreU(hn::TruncateTo(shorts, short_level), shorts, last_levels);
  return has_changed;
}

Count follow_strip(const float* levels, Count count, float momentum, std::uint16_t* last_levels,
                   float* frequencies) {
  Count changed = 0;
  Count i = 0;
  for (; i + kLanes <= count; i += kLanes)
    changed += hn::CountTrue(kFloats, follow_vector(levels + i, momentum, last_levels + i, frequencies + i));
  if (i == count) return changed;
  std::array<float, kLanes> own_levels{};
  std::array<std::uint16_t, kLanes> own_last{};
  std::array<float, kLanes> own_frequencies{};
  std::copy(levels + i, levels + count, own_levels.begin());
  std::copy(last_levels + i, last_levels + count, own_last.begin());
  std::copy(frequencies + i, frequencies + count, own_frequencies.begin());
  changed += hn::CountTrue(
      kFloats, follow_vector(own_levels.data(), momentum, own_last.data(), own_frequencies.data()));
  std::copy_n(own_last.begin(), count - i, last_levels + i);
  std::copy_n(own_frequencies.begin(), count - i, frequencies + i);
  return changed;
}

const StripKernels* strip_kernels() {
  static constexpr StripKernels kTable = {round_strip, evaluate_strip, dot_of_strips, smooth_strip,
                                          follow_strip};
  return &kTable;
}

}  // namespace
}  // namespace quantscope::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace quantscope::cpu {

HWY_EXPORT(strip_kernels);

const StripKernels& widest_strip_kernels() {
  static const StripKernels* const widest = HWY_DYNAMIC_DISPATCH(strip_kernels)();
  return *widest;
}

}  // namespace quantscope::cpu
#endif
