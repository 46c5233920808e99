// The vector form of engine/math/ste.h. It does the same operations in the same order, to give the same bits.
#include <algorithm>

#include "engine/backends/reference/scalar_gradients.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/backends/cpu/vector_gradients.cpp"
#include <hwy/foreach_target.h>

#include "engine/backends/cpu/vector_exact-inl.h"

HWY_BEFORE_NAMESPACE();
namespace quantscope::cpu::HWY_NAMESPACE {
namespace {

class RoundedVector {
 public:
  HWY_INLINE RoundedVector(const math::Ste& ste, Floats x)
      : ste_(ste), x_(x), u_(saturate(x / splat(ste.step))) {
    const Floats within = hn::Min(hn::Max(u_, splat(ste.lowest_code)), splat(ste.highest_code));
    q_ = (ste.rounding == math::Rounding::even ? hn::Round(within) : round_away(within)) + hn::Zero(kFloats);
  }

  [[nodiscard]] HWY_INLINE Floats forward() const { return saturate(q_ * splat(ste_.step)); }

  [[nodiscard]] HWY_INLINE Choice is_clipped() const {
    return hn::Or(u_<splat(ste_.lowest_code), u_> splat(ste_.highest_code));
  }

  // The gradient for x under the given upstream gradient, and under an upstream gradient of 1.
  struct Gradients {
    Floats given;
    Floats unit;
  };

  [[nodiscard]] HWY_INLINE Gradients input_gradients(Floats upstream) const {
    const Floats one = splat(1);
    Gradients shaped{upstream, one};
    if (ste_.shaping == math::Shaping::tanh_of_error) {
      const Floats distance = hn::Abs(x_ - forward()) / splat(std::max(ste_.step, math::kLeastTanhStep));
      const Floats tanh = one - splat(2) / (exponential(distance + distance) + one);
      shaped.unit = one - tanh * tanh;
      shaped.given = upstream * shaped.unit;
    } else if (ste_.shaping == math::Shaping::signed_error) {
      shaped.unit = one + splat(ste_.delta) * (u_ - q_);
      shaped.given = saturate(upstream * (one + hn::CopySign(splat(ste_.delta), upstream) * (u_ - q_)));
    }
    return {hn::IfThenElseZero(passes(), shaped.given), hn::IfThenElseZero(passes(), shaped.unit)};
  }

  [[nodiscard]] HWY_INLINE Floats step_slope() const {
    if (ste_.step_rule == math::StepRule::none) return hn::Zero(kFloats);
    return ste_.step_rule == math::StepRule::residual ? q_ - u_ : hn::IfThenElse(passes(), q_ - u_, q_);
  }

 private:
  [[nodiscard]] HWY_INLINE Choice passes() const {
    return hn::And(hn::Ge(u_, splat(ste_.first_passed)), hn::Le(u_, splat(ste_.last_passed)));
  }

  const math::Ste& ste_;
  Floats x_;
  Floats u_;
  Floats q_;
};

// A step gradient sums terms of both signs, so a float32 sum would not match the reference. The terms are
// therefore written to a short strip of floats, and summed from there as doubles.
constexpr Count kStrip = 256;
using Strip = std::array<float, kStrip>;

// Calls visit(first, length) for strips of whole vectors, and returns the positions that are left.
template <class Visitor>
HWY_INLINE Range for_each_strip(Count count, const Visitor& visit) {
  const Count whole = count / kLanes * kLanes;
  for (Count first = 0; first < whole; first += kStrip) visit(first, std::min(kStrip, whole - first));
  return {whole, count};
}

class VectorGradientKernels final : public GradientKernels {
 public:
  void forward_and_backward(const math::Ste& setting, const SteArrays& given) override {
    const math::Ste ste = setting;  // local copies, which no store can alias
    const SteArrays arrays = given;
    double sum = 0;
    const Range rest = for_each_strip(arrays.count, [&](Count first, Count length) HWY_ATTR {
      Strip slopes;
      for (Count i = first; i < first + length; i += kLanes) {
        const RoundedVector value(ste, load(arrays.values + i));
        store(value.forward(), arrays.forward + i);
        store(value.input_gradients(load(arrays.upstream + i)).given, arrays.input_gradient + i);
        store(value.step_slope(), &slopes[i - first]);
      }
      if (ste.step_rule != math::StepRule::none) sum += dot(arrays.upstream + first, slopes.data(), length);
    });
    scalar_gradient_kernels().forward_and_backward(
        ste, {rest.size(), arrays.values + rest.begin, arrays.upstream + rest.begin,
              arrays.forward + rest.begin, arrays.input_gradient + rest.begin, arrays.step_gradient});
    *arrays.step_gradient += sum;
  }

  void smooth(const math::Smoothing& setting, const float* values, Count count, float* slopes) override {
    const math::Smoothing smoothing = setting;
    const int reach = smoothing.bells / 2;
    Count i = 0;
    for (; i + kLanes <= count; i += kLanes) {
      const Floats u = saturate(load(values + i) / splat(smoothing.step));
      const Floats nearest = hn::Floor(u) - splat(static_cast<float>(reach));
      Floats jump =
          hn::Min(hn::Max(nearest, splat(smoothing.lowest_code)), splat(smoothing.last_first_code)) +
          splat(0.5F);
      Floats sum = hn::Zero(kFloats);
      for (int bell = 0; bell < smoothing.bells; ++bell, jump += splat(1)) {
        const Floats deviations = (u - jump) * splat(smoothing.sharpness);
        sum += exponential(deviations * deviations * splat(-0.5F));
      }
      store(sum * splat(smoothing.sharpness * math::kInverseRootTwoPi), slopes + i);
    }
    scalar_gradient_kernels().smooth(smoothing, values + i, count - i, slopes + i);
  }

  void probe(const math::Ste& setting, const float* values, const float* upstream, const float* slopes,
             Count count, math::ProbeSums* sums) override {
    const math::Ste ste = setting;
    math::ProbeSums whole;
    const Range rest = for_each_strip(count, [&](Count first, Count length) HWY_ATTR {
      math::merge(whole, probe_strip(ste, values + first, upstream + first, slopes + first, length));
    });
    scalar_gradient_kernels().probe(ste, values + rest.begin, upstream + rest.begin, slopes + rest.begin,
                                    rest.size(), sums);
    math::merge(*sums, whole);
  }

  void step_error(const math::Ste& setting, const float* values, Count count,
                  math::StepErrorSums* sums) override {
    const math::Ste ste = setting;
    math::StepErrorSums whole;
    const Range rest = for_each_strip(count, [&](Count first, Count length) HWY_ATTR {
      Strip errors;
      Strip slopes;
      for (Count i = 0; i < length; i += kLanes) {
        const Floats x = load(values + first + i);
        const RoundedVector value(ste, x);
        store(value.forward() - x, &errors[i]);
        store(value.step_slope(), &slopes[i]);
      }
      whole.squared += dot(errors.data(), errors.data(), length);
      if (ste.step_rule != math::StepRule::none) whole.step += dot(errors.data(), slopes.data(), length);
    });
    scalar_gradient_kernels().step_error(ste, values + rest.begin, rest.size(), sums);
    *sums = {sums->squared + whole.squared, sums->step + whole.step};
  }

 private:
  static HWY_INLINE math::ProbeSums probe_strip(const math::Ste& ste, const float* values,
                                                const float* upstream, const float* slopes, Count length) {
    Strip gradients;
    Strip step_slopes;
    Ints dead = hn::Zero(kInts);
    Ints clipped = dead;
    for (Count i = 0; i < length; i += kLanes) {
      const RoundedVector value(ste, load(values + i));
      const auto [given, unit] = value.input_gradients(load(upstream + i));
      store(given, &gradients[i]);
      store(value.step_slope(), &step_slopes[i]);
      dead = count_where(dead, unit == hn::Zero(kFloats));
      clipped = count_where(clipped, value.is_clipped());
    }
    Doubles of_upstream = hn::Zero(kDoubles);
    Doubles of_gradient = of_upstream;
    Doubles cross = of_upstream;
    Doubles of_ideal = of_upstream;
    Doubles step = of_upstream;
    for (Count i = 0; i < length; i += hn::Lanes(kDoubles)) {
      const Doubles g = load_doubles(upstream + i);
      const Doubles h = load_doubles(&gradients[i]);
      const Doubles ideal = g * load_doubles(slopes + i);
      of_upstream = hn::MulAdd(g, g, of_upstream);
      of_gradient = hn::MulAdd(h, h, of_gradient);
      cross = hn::MulAdd(h, ideal, cross);
      of_ideal = hn::MulAdd(ideal, ideal, of_ideal);
      step = hn::MulAdd(g, load_doubles(&step_slopes[i]), step);
    }
    return {total(of_upstream),
            total(of_gradient),
            total(cross),
            total(of_ideal),
            total(step),
            static_cast<double>(hn::GetLane(hn::SumOfLanes(kInts, dead))),
            static_cast<double>(hn::GetLane(hn::SumOfLanes(kInts, clipped)))};
  }
};

}  // namespace

GradientKernels& gradient_kernels() {
  static VectorGradientKernels stateless;
  return stateless;
}

}  // namespace quantscope::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
