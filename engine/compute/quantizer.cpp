#include "engine/compute/quantizer.h"

#include <algorithm>

#include "engine/compute/absmax_scan.h"

namespace quantscope {
namespace {

using math::kBlocksPerScaleGroup;

// Double quantization needs the mean absmax, and how far each group strays from it. The mean is summed
// block by block within a group, then group by group.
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

// The distinct block lengths whose absmax must be known first.
std::vector<Count> lengths_to_scan(const TensorView& view, const std::vector<Trial>& trials,
                                   const Chunking& chunking) {
  std::vector<Count> lengths;
  for (const Trial& trial : trials) {
    const Count block = trial.format.block_length(view.size(), view.columns());
    const bool needed = chunking.is_long(block) || trial.format.is_double_quantized();
    if (needed && std::find(lengths.begin(), lengths.end(), block) == lengths.end()) lengths.push_back(block);
  }
  return lengths;
}

}  // namespace

math::Coding Quantizer::coding_for(const Run& run, Lane& lane) const {
  math::Coding result = coding;
  result.block = std::min(coding.block, run.positions.size());
  if (!long_block_absmax.empty()) result.known_absmax = long_block_absmax[run.first_block];
  if (!group_absmax.empty()) {
    result.group_phase = run.first_block % kBlocksPerScaleGroup;
    const Count blocks = math::divide_up(run.positions.size(), result.block);
    result.group_absmax = lane.send(&group_absmax[run.first_block / kBlocksPerScaleGroup],
                                    math::divide_up(result.group_phase + blocks, kBlocksPerScaleGroup));
  }
  return result;
}

Count passes_needed(const TensorView& view, const std::vector<Trial>& trials, const Backend& backend) {
  return lengths_to_scan(view, trials, Chunking(view, backend)).empty() ? 1 : 2;
}

std::vector<Quantizer> prepare_quantizers(const TensorView& view, const std::vector<Trial>& trials,
                                          Execution& execution) {
  std::vector<Quantizer> quantizers(trials.size());
  for (std::size_t i = 0; i < trials.size(); ++i) {
    quantizers[i].coding = trials[i].format.coding;
    quantizers[i].coding.block = trials[i].format.block_length(view.size(), view.columns());
    quantizers[i].coding.clip = trials[i].clip;
  }
  const Chunking chunking(view, execution.backend());
  const std::vector<Count> lengths = lengths_to_scan(view, trials, chunking);
  if (lengths.empty()) return quantizers;

  std::vector<ScaleGroups> groups(trials.size());
  scan_block_absmax(view, lengths, execution, [&](std::size_t which, std::span<const float> absmax) {
    for (std::size_t i = 0; i < trials.size(); ++i) {
      if (quantizers[i].coding.block != lengths[which]) continue;
      if (chunking.is_long(lengths[which])) {
        std::copy(absmax.begin(), absmax.end(), std::back_inserter(quantizers[i].long_block_absmax));
      }
      if (trials[i].format.is_double_quantized()) {
        for (const float value : absmax) groups[i].add(std::min(value, trials[i].clip));
      }
    }
  });
  for (std::size_t i = 0; i < trials.size(); ++i) {
    if (trials[i].format.is_double_quantized()) groups[i].finish(quantizers[i]);
  }
  return quantizers;
}

}  // namespace quantscope
