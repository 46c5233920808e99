#include "engine/quantize/fitted_levels.h"

#include <algorithm>
#include <numeric>

#include "engine/backends/chunking.h"
#include "engine/formats/codebooks.h"
#include "engine/quantize/finite_values.h"

namespace quantscope {
namespace {

constexpr std::size_t kFittedBlock = SubBlocks::kLongest;
constexpr std::size_t kLevelBins = 2048;  // over [-1, 1], and one more for 1 itself

struct Mass {
  double weight = 0;
  double moment = 0;

  Mass operator+(const Mass& other) const { return {weight + other.weight, moment + other.moment}; }
};
using Masses = std::vector<Mass>;

// Calls visit(sub_blocks, index of the first of them). A short last block is filled up with zeros.
template <class Visitor>
void for_each_batch(FloatSpan values, const Visitor& visit) {
  const std::size_t whole = values.size() / kFittedBlock;
  for (std::size_t first = 0; first < whole; first += SubBlocks::kMost)
    visit(SubBlocks{&values[first * kFittedBlock], std::min(SubBlocks::kMost, whole - first), kFittedBlock},
          first);
  if (values.size() % kFittedBlock == 0) return;
  std::array<float, kFittedBlock> last{};
  std::ranges::copy(values.subspan(whole * kFittedBlock), last.begin());
  visit(SubBlocks{last.data(), 1, kFittedBlock}, whole);
}

// Makes a histogram of each value divided by its block's value of largest magnitude. Each entry is weighted
// by the square of that divisor, as its squared error will be.
Masses masses_of(FloatSpan values, const SubBlockKernels& kernels) {
  Masses masses(kLevelBins + 1);
  for_each_batch(values, [&](SubBlocks sub_blocks, std::size_t) {
    PerSubBlock extremes;
    kernels.signed_extremes(sub_blocks, extremes);
    for (std::size_t sub_block = 0; sub_block < sub_blocks.count; ++sub_block) {
      const float multiplier = math::reciprocal_or_zero(extremes[sub_block]);
      const double weight = static_cast<double>(extremes[sub_block]) * extremes[sub_block];
      for (const float value : FloatSpan(sub_blocks.at(sub_block), kFittedBlock)) {
        const float share = value * multiplier;
        Mass& mass = masses[static_cast<int>((share + 1) * (kLevelBins / 2.0F))];
        mass = mass + Mass{weight, weight * share};
      }
    }
  });
  return masses;
}

std::vector<float> lloyd_levels(const Masses& masses, std::vector<float> levels) {
  constexpr int kIterations = 300;
  Masses below(masses.size() + 1);
  std::partial_sum(masses.begin(), masses.end(), below.begin() + 1);
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    const std::vector<float> before = levels;
    float low = -1;
    std::size_t first = 0;
    for (std::size_t i = 0; i < levels.size(); ++i) {
      const bool is_last = i + 1 == levels.size();
      const float high = is_last ? 1 : (before[i] + before[i + 1]) / 2;
      const std::size_t end =
          is_last ? masses.size() : static_cast<std::size_t>(std::lround((high + 1) * (kLevelBins / 2.0F)));
      if (const double weight = below[end].weight - below[first].weight; weight > 0)
        levels[i] = static_cast<float>(
            std::clamp<double>((below[end].moment - below[first].moment) / weight, low, high));
      low = high;
      first = end;
    }
    if (levels == before) break;
  }
  return levels;
}

}  // namespace

math::Codebook fit_levels(const TensorView& view, const math::Coding& coding, Execution& execution) {
  const Chunking chunking(view, execution.backend());
  Masses total(kLevelBins + 1);
  execution.run_on_workers(chunking.chunks(), [&](Count chunk, WorkerQueue& worker) -> Execution::Merge {
    const Range positions = chunking.range(chunk);
    const FloatSpan values =
        as_coded(read_floats(view, positions, worker, execution.stop_token()), coding.clip, worker);
    execution.advance(positions.size());
    return [&total, masses = masses_of(values, *execution.backend().sub_block_kernels())] {
      std::ranges::transform(total, masses, total.begin(), std::plus());
    };
  });
  return make_codebook(
      lloyd_levels(total, {std::begin(coding.codebook.levels), std::end(coding.codebook.levels)}));
}

void search_fitted_scales(FloatSpan values, const math::Codebook& levels, const SubBlockKernels& kernels,
                          math::Extent* extents) {
  // The levels are not symmetric, so a block may also fit them mirrored.
  static constexpr std::array kReaches = {1.0F,  0.86F, 0.89F, 0.92F, 0.95F, 0.975F, 1.025F,
                                          1.05F, 1.08F, 1.11F, 1.14F, -0.8F, -0.86F, -0.92F};
  const ScaleSearch search{.method = ScaleSearch::Method::step,
                           .weight = ScaleSearch::Weight::one,
                           .reaches = kReaches,
                           .codebook = &levels};
  for_each_batch(values, [&](SubBlocks sub_blocks, std::size_t first) {
    PerSubBlock steps;
    PerSubBlock offsets;
    kernels.search(sub_blocks, search, steps, offsets);
    for (std::size_t i = 0; i < sub_blocks.count; ++i)
      extents[first + i] = {math::to_float(math::from_float<math::Half>(steps[i]))};
  });
}

}  // namespace quantscope
