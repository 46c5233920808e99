// The searches of SubBlockKernels, with a sub-block or a trial in each lane. No lane's sums depend on
// another's, so any width gives the same bits.
//
// It is included within a namespace that has Floats, kLanes, splat, load, store, fused, power_of_two_in,
// RisingLevels, and Highway's operations or their like for one float.

constexpr float kWholeAnchor = 0x1.8p23F;  // floats near it are whole numbers

using SubBlockValues = std::array<Floats, SubBlocks::kLongest>;

// Sub-blocks divided by a power of two near their absmax. No sum can then overflow or underflow, and every
// value still rounds as it would have.
struct UnitSubBlocks {
  SubBlockValues values;
  SubBlockValues weights;
  Floats power;
  Floats extreme;  // the first value of largest magnitude, with its sign
  std::size_t length;
};

struct FoundLine {
  Floats step;
  Floats offset;
};

inline Floats whole_between(Floats value, Floats lowest, Floats highest) {
  return (Min(Max(value, lowest), highest) + splat(kWholeAnchor)) - splat(kWholeAnchor);
}

inline Floats ratio_or_zero(Floats above, Floats below) {
  const Floats ratio = above / below;
  return IfThenElse(Abs(ratio) <= splat(FLT_MAX), ratio, splat(0));
}

inline void gather_sub_blocks(SubBlocks sub_blocks, std::size_t first, ScaleSearch::Weight weight,
                              UnitSubBlocks& unit) {
  using enum ScaleSearch::Weight;
  std::array<std::array<float, kLanes>, SubBlocks::kLongest> columns;
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    const float* sub_block = sub_blocks.at(std::min(first + lane, sub_blocks.count - 1));
    for (std::size_t i = 0; i < sub_blocks.length; ++i) columns[i][lane] = sub_block[i];
  }
  Floats extreme = splat(0);
  for (std::size_t i = 0; i < sub_blocks.length; ++i) {
    const Floats value = load(columns[i].data());
    extreme = IfThenElse(Abs(value) > Abs(extreme), value, extreme);
  }
  unit.length = sub_blocks.length;
  unit.power = power_of_two_in(extreme);
  const Floats multiplier = ratio_or_zero(splat(1), unit.power);
  unit.extreme = extreme * multiplier;
  Floats squares = splat(0);
  for (std::size_t i = 0; i < sub_blocks.length; ++i) {
    unit.values[i] = load(columns[i].data()) * multiplier;
    squares = squares + unit.values[i] * unit.values[i];
  }
  const Floats base =
      weight == magnitude_and_rms ? Sqrt(squares / splat(static_cast<float>(sub_blocks.length))) : splat(0);
  for (std::size_t i = 0; i < sub_blocks.length; ++i) {
    const Floats value = unit.values[i];
    unit.weights[i] = weight == one ? splat(1) : weight == square ? value * value : base + Abs(value);
  }
}

class WholeLevels {
 public:
  explicit WholeLevels(const ScaleSearch& how) : lowest_(splat(how.lowest)), highest_(splat(how.highest)) {}
  [[nodiscard]] Floats nearest(Floats value) const { return whole_between(value, lowest_, highest_); }
  // Some trials put the extreme value on a tie. The exact product breaks it, as in a build of ggml with FMA.
  [[nodiscard]] Floats nearest(Floats value, Floats multiplier) const {
    return Min(Max(fused(value, multiplier, splat(kWholeAnchor)) - splat(kWholeAnchor), lowest_), highest_);
  }

 private:
  Floats lowest_;
  Floats highest_;
};

// Under the best step for some levels, the error falls short of the weighted energy by cross^2 / energy.
template <class Levels>
FoundLine search_step(const UnitSubBlocks& unit, const ScaleSearch& how, const Levels& levels) {
  Floats best_step = splat(0);
  Floats best_gain = splat(0);
  for (const float reach : how.reaches) {
    const Floats multiplier = ratio_or_zero(splat(reach), unit.extreme);
    Floats cross = splat(0);
    Floats energy = splat(0);
    for (std::size_t i = 0; i < unit.length; ++i) {
      const Floats level = levels.nearest(unit.values[i], multiplier);
      const Floats weighted = unit.weights[i] * level;
      cross = cross + weighted * unit.values[i];
      energy = energy + weighted * level;
    }
    const Floats step = ratio_or_zero(cross, energy);
    best_step = IfThenElse(step * cross > best_gain, step, best_step);
    best_gain = Max(best_gain, step * cross);
  }
  return {best_step, splat(0)};
}

// Each code in turn is rounded anew under the step that fits the others. As in ggml, that is done only where
// this step is positive.
inline FoundLine search_by_descent(const UnitSubBlocks& unit, const ScaleSearch& how) {
  constexpr int kSweeps = 5;
  const WholeLevels whole(how);
  const Floats multiplier = ratio_or_zero(splat(how.reaches[0]), unit.extreme);
  SubBlockValues levels;
  Floats cross = splat(0);
  Floats energy = splat(0);
  for (std::size_t i = 0; i < unit.length; ++i) {
    levels[i] = whole.nearest(unit.values[i], multiplier);
    cross = cross + unit.weights[i] * levels[i] * unit.values[i];
    energy = energy + unit.weights[i] * levels[i] * levels[i];
  }
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    for (std::size_t i = 0; i < unit.length; ++i) {
      const Floats value = unit.values[i];
      const Floats other_cross = cross - unit.weights[i] * levels[i] * value;
      const Floats other_energy = energy - unit.weights[i] * levels[i] * levels[i];
      const Floats level = whole.nearest(ratio_or_zero(value * other_energy, other_cross));
      const Floats new_cross = other_cross + unit.weights[i] * level * value;
      const Floats new_energy = other_energy + unit.weights[i] * level * level;
      const auto gains = And(And(Min(other_cross, new_energy) > splat(0), level != levels[i]),
                             new_cross * new_cross * energy > cross * cross * new_energy);
      levels[i] = IfThenElse(gains, level, levels[i]);
      cross = IfThenElse(gains, new_cross, cross);
      energy = IfThenElse(gains, new_energy, energy);
    }
  }
  return {ratio_or_zero(cross, energy), splat(0)};
}

// Under the absolute error, trials that code an outlier differently often tie, and rounding picks the winner.
// That moves the SQNR by tenths of a decibel, so this search fuses exactly the operations that GCC fuses in
// ggml.
template <bool kIsAbsolute>
Floats product_plus(Floats a, Floats b, Floats c) {
  return kIsAbsolute ? fused(a, b, c) : a * b + c;
}

template <bool kIsAbsolute>
Floats error_under(const UnitSubBlocks& unit, const SubBlockValues& levels, const FoundLine& line) {
  Floats sum = splat(0);
  for (std::size_t i = 0; i < unit.length; ++i) {
    const Floats error = product_plus<kIsAbsolute>(line.step, levels[i], line.offset) - unit.values[i];
    sum = product_plus<kIsAbsolute>(unit.weights[i], kIsAbsolute ? Abs(error) : error * error, sum);
  }
  return sum;
}

// The first trial is the plain range. Each later one is rounded from the best offset so far.
template <bool kIsAbsolute>
FoundLine search_step_and_offset(const UnitSubBlocks& unit, const ScaleSearch& how) {
  const WholeLevels whole(how);
  const Floats zero = splat(0);
  FoundLine best{zero, zero};
  Floats highest = unit.values[0];
  Floats weights = zero;
  Floats values = zero;
  for (std::size_t i = 0; i < unit.length; ++i) {
    best.offset = Min(best.offset, unit.values[i]);
    highest = Max(highest, unit.values[i]);
    weights = weights + unit.weights[i];
    values = product_plus<kIsAbsolute>(unit.weights[i], unit.values[i], values);
  }
  const Floats range = highest - best.offset;
  best.step = kIsAbsolute ? ratio_or_zero(splat(1), ratio_or_zero(splat(how.reaches[0]), range))
                          : range / splat(how.reaches[0]);
  Floats least_error = zero;
  SubBlockValues levels;
  for (std::size_t trial = 0; trial < how.reaches.size(); ++trial) {
    const Floats multiplier = ratio_or_zero(splat(how.reaches[trial]), highest - best.offset);
    Floats sum = zero;
    Floats cross = zero;
    Floats energy = zero;
    for (std::size_t i = 0; i < unit.length; ++i) {
      levels[i] = whole.nearest(unit.values[i] - best.offset, multiplier);
      const Floats weighted = unit.weights[i] * levels[i];
      sum = sum + weighted;
      cross = product_plus<kIsAbsolute>(weighted, unit.values[i], cross);
      energy = product_plus<kIsAbsolute>(weighted, levels[i], energy);
    }
    if (trial == 0) {
      least_error = error_under<kIsAbsolute>(unit, levels, best);
      continue;
    }
    const Floats determinant = product_plus<kIsAbsolute>(weights, energy, zero - sum * sum);
    const Floats offset =
        ratio_or_zero(product_plus<kIsAbsolute>(energy, values, zero - sum * cross), determinant);
    const auto is_positive = offset > zero;
    const FoundLine fitted{
        ratio_or_zero(
            IfThenElse(is_positive, cross, product_plus<kIsAbsolute>(zero - values, sum, weights * cross)),
            IfThenElse(is_positive, energy, determinant)),
        IfThenElse(is_positive, zero, offset)};
    const Floats error = error_under<kIsAbsolute>(unit, levels, fitted);
    const auto is_better = And(determinant > zero, error < least_error);
    best = {IfThenElse(is_better, fitted.step, best.step), IfThenElse(is_better, fitted.offset, best.offset)};
    least_error = IfThenElse(is_better, error, least_error);
  }
  return best;
}

inline void search_sub_blocks(SubBlocks sub_blocks, const ScaleSearch& how, PerSubBlock& steps,
                              PerSubBlock& offsets) {
  using enum ScaleSearch::Method;
  UnitSubBlocks unit;
  for (std::size_t first = 0; first < sub_blocks.count; first += kLanes) {
    gather_sub_blocks(sub_blocks, first, how.weight, unit);
    const FoundLine line = how.by_absolute_error           ? search_step_and_offset<true>(unit, how)
                           : how.method == step_and_offset ? search_step_and_offset<false>(unit, how)
                           : how.method == descent         ? search_by_descent(unit, how)
                           : how.codebook != nullptr ? search_step(unit, how, RisingLevels(*how.codebook))
                                                     : search_step(unit, how, WholeLevels(how));
    // The addition takes the sign off a zero, on which Min and Max differ between processors.
    store(Min(Max(line.step * unit.power, splat(-FLT_MAX)), splat(FLT_MAX)) + splat(0), &steps[first]);
    store(Max(line.offset * unit.power, splat(-FLT_MAX)) + splat(0), &offsets[first]);
  }
}

inline void sum_rounding_errors(std::span<const float> values, const RoundingTrials& trials,
                                RoundingTrials::Each& errors) {
  for (std::size_t first = 0; first < RoundingTrials::kCount; first += kLanes) {
    const Floats multiplier = load(&trials.multiplier[first]);
    const Floats lowest = load(&trials.lowest[first]);
    const Floats highest = load(&trials.highest[first]);
    Floats sum = splat(0);
    for (const float value : values) {
      const Floats steps = splat(value) * multiplier;
      const Floats error = steps - whole_between(steps, lowest, highest);
      sum = sum + error * error;
    }
    store(sum, &errors[first]);
  }
}
