#include "engine/quantize/quantizer.h"

#include <algorithm>

#include "engine/core/error.h"
#include "engine/formats/packed_tensor.h"
#include "engine/quantize/absmax_scan.h"
#include "engine/quantize/extent_search.h"
#include "engine/quantize/finite_values.h"
#include "engine/quantize/fitted_levels.h"
#include "engine/quantize/percentile.h"
#include "engine/quantize/rotation.h"

namespace quantscope {
namespace {

using math::kBlocksPerScaleGroup;

// Collects what double quantization needs: the mean absmax, and each group's largest distance from it. The
// mean is summed block by block within a group, and then group by group.
class ScaleGroups {
 public:
  void add(float absmax) {
    if (blocks_++ % kBlocksPerScaleGroup == 0) groups_.push_back({0, absmax, absmax});
    Group& group = groups_.back();
    group.sum += static_cast<double>(absmax);
    group.least = std::min(group.least, absmax);
    group.greatest = std::max(group.greatest, absmax);
  }

  void finish(Quantizer& quantizer) const {
    double sum = 0;
    for (const Group& group : groups_) sum += group.sum;
    const auto mean = static_cast<float>(sum / static_cast<double>(blocks_));
    quantizer.coding.scale_offset = mean;
    for (const Group& group : groups_) {
      quantizer.group_absmax.push_back(std::max(fabsf(group.greatest - mean), fabsf(group.least - mean)));
    }
  }

 private:
  struct Group {
    double sum;
    float least;
    float greatest;
  };

  std::vector<Group> groups_;
  Count blocks_ = 0;
};

// Returns the absmax scans that a format needs before it can code this view.
std::vector<AbsmaxScan> scans_for(const Format& format, const TensorView& view, const Chunking& chunking) {
  const Blocks blocks = format.blocks(view.size(), view.columns());
  if (format.rotation > 1 || format.fixed_absmax) return {};
  if (format.has_tensor_scale()) return {{view.size()}};
  if (!chunking.is_long(blocks) && !format.is_double_quantized()) return {};
  if (format.coding().family != math::Family::affine) return {{blocks}};
  return {{blocks, math::Side::positive}, {blocks, math::Side::negative}};
}

void scan_for_all(const TensorView& view, const std::vector<Trial>& trials,
                  std::vector<Quantizer>& quantizers, Execution& execution) {
  const Chunking chunking(view, execution.backend());
  std::vector<AbsmaxScan> scans;
  std::vector<std::vector<std::size_t>> users;
  for (std::size_t i = 0; i < trials.size(); ++i) {
    for (const AbsmaxScan& scan : scans_for(trials[i].format, view, chunking)) {
      const auto which = static_cast<std::size_t>(std::ranges::find(scans, scan) - scans.begin());
      if (which == scans.size()) scans.push_back(scan);
      users.resize(scans.size());
      users[which].push_back(i);
    }
  }
  if (scans.empty()) return;

  std::vector<ScaleGroups> groups(trials.size());
  std::vector<Count> seen(scans.size());
  scan_block_absmax(view, scans, execution, [&](std::size_t which, std::span<const float> absmax) {
    for (const std::size_t i : users[which]) {
      math::CodingArgs& coding = quantizers[i].coding;
      if (trials[i].format.has_tensor_scale()) coding.tensor_scale = tensor_scale_for(coding, absmax[0]);
      // The scan reports long blocks one at a time.
      if (std::vector<math::Extent>& extents = quantizers[i].long_block_extents;
          chunking.is_long(quantizers[i].blocks)) {
        extents.resize(std::max(extents.size(), seen[which] + 1));
        (scans[which].side == math::Side::negative ? extents[seen[which]].below
                                                   : extents[seen[which]].above) = absmax[0];
      }
      if (trials[i].format.is_double_quantized()) {
        for (const float value : absmax) groups[i].add(std::min(value, coding.clip));
      }
    }
    seen[which] += absmax.size();
  });
  for (std::size_t i = 0; i < trials.size(); ++i) {
    if (trials[i].format.is_double_quantized() && !quantizers[i].rotated) groups[i].finish(quantizers[i]);
  }
}

void search_long_extents(const TensorView& view, Quantizer& quantizer, Execution& execution) {
  const Chunking chunking(view, execution.backend());
  std::vector<math::Extent>& extents = quantizer.long_block_extents;
  std::vector<ExtentSearch::Errors> totals(extents.size());
  execution.run_on_workers(chunking.chunks(), [&](Count chunk, WorkerQueue& worker) -> Execution::Merge {
    std::vector<std::pair<Count, ExtentSearch::Errors>> found;
    for (const Run& run : chunking.runs(chunk, quantizer.blocks)) {
      const FloatSpan values = as_coded(read_floats(view, run.positions, worker, execution.stop_token()),
                                        quantizer.coding.clip, worker);
      found.emplace_back(run.first_block, ExtentSearch(quantizer.coding, extents[run.first_block])
                                              .errors_of(values, *execution.backend().sub_block_kernels()));
    }
    execution.advance(chunking.range(chunk).size());
    return [&totals, found = std::move(found)] {
      for (const auto& [block, errors] : found)
        std::ranges::transform(totals[block], errors, totals[block].begin(), std::plus());
    };
  });
  for (std::size_t block = 0; block < extents.size(); ++block)
    extents[block] = ExtentSearch(quantizer.coding, extents[block]).best(totals[block]);
}

Quantizer rotating_quantizer(const TensorView& view, Trial trial, Execution& execution) {
  auto rotated = std::make_shared<const RotatedSource>(view, std::exchange(trial.format.rotation, 1));
  Quantizer quantizer = std::move(prepare_quantizers(rotated->view(), {trial}, execution).front());
  quantizer.rotated = std::move(rotated);
  return quantizer;
}

}  // namespace

void Quantizer::copy_constants(PackedTensor& packed) const {
  packed.group_absmax = group_absmax;
  packed.scale_offset = coding.scale_offset;
  packed.tensor_scale = coding.tensor_scale;
  if (fitting == Fitting::levels_and_scales)
    packed.levels.assign(std::begin(coding.codebook.levels), std::end(coding.codebook.levels));
}

math::CodingArgs Quantizer::decoding_for(const Run& run, WorkerQueue& worker) const {
  math::CodingArgs result = coding;
  blocks.describe(run.positions, result);
  if (!group_absmax.empty()) {
    result.group_phase = run.first_block % kBlocksPerScaleGroup;
    const Count count = math::divide_up(run.positions.size(), result.block);
    result.group_absmax = worker.send(&group_absmax[run.first_block / kBlocksPerScaleGroup],
                                      math::divide_up(result.group_phase + count, kBlocksPerScaleGroup));
  }
  return result;
}

math::CodingArgs Quantizer::coding_for(const Run& run, const Values& values, WorkerQueue& worker) const {
  math::CodingArgs result = decoding_for(run, worker);
  if (!long_block_extents.empty()) {
    result.known = long_block_extents[run.first_block];
  } else if (fitting == Fitting::least_error_scales || fitting == Fitting::levels_and_scales) {
    const FloatSpan floats = as_coded(worker.as_floats(values), coding.clip, worker);
    const SubBlockKernels& kernels = *worker.backend().sub_block_kernels();
    const auto chosen = worker.host_array<math::Extent>(math::divide_up(floats.size(), result.block));
    if (fitting == Fitting::levels_and_scales)
      search_fitted_scales(floats, coding.codebook, kernels, chosen.data());
    for (Count i = 0, first = 0; fitting == Fitting::least_error_scales && i < chosen.size();
         ++i, first += result.block)
      chosen[i] = least_error_extent(floats.subspan(first, std::min(result.block, floats.size() - first)),
                                     coding, kernels);
    result.chosen = chosen.data();
  }
  return result;
}

Count passes_needed(const TensorView& view, const std::vector<Trial>& trials, const Backend& backend) {
  const Chunking chunking(view, backend);
  Count passes = 1;
  bool scans = false;
  for (const Trial& trial : trials) {
    const Fitting fitting = trial.format.fitting();
    const bool needs_scan = !scans_for(trial.format, view, chunking).empty();
    if (fitting == Fitting::percentile) passes += kPercentilePasses;
    if (fitting == Fitting::levels_and_scales || (fitting == Fitting::least_error_scales && needs_scan))
      ++passes;
    scans = scans || needs_scan;
  }
  const auto stays = [&](const Trial& trial) { return can_run(trial.format, backend); };
  const bool is_split = std::ranges::any_of(trials, stays) && !std::ranges::all_of(trials, stays);
  return passes + (scans ? 1 : 0) + (is_split ? 1 : 0);
}

std::vector<Quantizer> prepare_quantizers(const TensorView& view, const std::vector<Trial>& trials,
                                          Execution& execution) {
  std::vector<Quantizer> quantizers;
  quantizers.reserve(trials.size());
  for (const auto& [format, clip] : trials) {
    const std::string problem = can_run(format, execution.backend()) ? format.obstacle(view.columns())
                                                                     : "it runs only on the processor";
    if (!problem.empty())
      throw Error(format.spec + " cannot hold tensor '" + view.info().name + "': " + problem);
    if (format.rotation > 1) {
      quantizers.push_back(rotating_quantizer(view, {format, clip}, execution));
      continue;
    }
    quantizers.push_back({{format.coding()}, format.blocks(view.size(), view.columns()), format.fitting()});
    math::CodingArgs& coding = quantizers.back().coding;
    if (format.fixed_absmax && format.has_tensor_scale()) {
      coding.tensor_scale = tensor_scale_for(coding, *format.fixed_absmax);
    } else if (format.fixed_absmax) {
      quantizers.back().long_block_extents = {{*format.fixed_absmax}};
    }
    coding.clip = std::min(clip, format.fitting() == Fitting::percentile
                                     ? percentile_magnitude(view, format.scaled()->percentile, execution)
                                     : coding.clip);
    if (format.has_fitted_levels()) coding.codebook = fit_levels(view, coding, execution);
  }
  scan_for_all(view, trials, quantizers, execution);
  for (Quantizer& quantizer : quantizers) {
    if (quantizer.fitting == Fitting::least_error_scales && !quantizer.long_block_extents.empty() &&
        !quantizer.rotated)
      search_long_extents(view, quantizer, execution);
  }
  return quantizers;
}

float tensor_scale_for(const math::Coding& coding, float absmax) {
  return std::min(absmax, coding.clip) / (math::Minifloat().largest * coding.minifloat.largest);
}

}  // namespace quantscope
