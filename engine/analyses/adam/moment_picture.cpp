#include "engine/analyses/adam/moment_picture.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "engine/math/moment_levels.h"

namespace quantscope {
namespace {

constexpr unsigned kUntalliedBits = 17;  // leaves 64 buckets to an octave
constexpr std::size_t kTallyBuckets = std::size_t{1} << (31 - kUntalliedBits);

void tally(std::vector<Count>& buckets, float value) {
  if (value != 0) ++buckets[math::bits_of(fabsf(value)) >> kUntalliedBits];
}

float bucket_middle(std::size_t bucket) {
  return math::float_from_bits(static_cast<std::uint32_t>(2 * bucket + 1) << (kUntalliedBits - 1));
}

float median_of(const std::vector<Count>& buckets) {
  const Count total = std::accumulate(buckets.begin(), buckets.end(), Count{0});
  Count seen = 0;
  for (std::size_t bucket = 0; total > 0; ++bucket) {
    if (seen += buckets[bucket]; 2 * seen >= total) return bucket_middle(bucket);
  }
  return 0;
}

std::vector<MomentPicture::Bin> bins_of(const std::vector<Count>& buckets) {
  std::map<double, Count> counts;
  for (std::size_t bucket = 0; bucket < buckets.size(); ++bucket) {
    if (buckets[bucket] > 0)
      counts[std::floor(std::log10(static_cast<double>(bucket_middle(bucket))) *
                        MomentPicture::kBinsPerDecade)] += buckets[bucket];
  }
  std::vector<MomentPicture::Bin> bins;
  bins.reserve(counts.size());
  for (const auto& [bin, count] : counts)
    bins.push_back({std::pow(10, (bin + 0.5) / MomentPicture::kBinsPerDecade), count});
  return bins;
}

}  // namespace

MomentSurvey::MomentSurvey(const std::vector<Optimizer>& optimizers, const std::string& name, Count elements)
    : elements_(elements), values_{Tally(kTallyBuckets), Tally(kTallyBuckets)} {
  for (const Optimizer& optimizer : optimizers) {
    const math::StateCoding coding = fused_kernel_for(optimizer.for_tensor(name).codecs_for(elements));
    if (coding.code_bits() > 8) continue;
    optimizers_.push_back(optimizer);
    blocks_.push_back({coding, {}, values_});
  }
}

void MomentSurvey::add(std::span<const math::Moments> moments) {
  for (const math::Moments each : moments) {
    tally(values_[0], each.m);
    tally(values_[1], each.v);
    zeros_ = {zeros_[0] + (each.m == 0 ? 1 : 0), zeros_[1] + (each.v == 0 ? 1 : 0)};
    math::merge(ranges_, {each, each});
  }
  for (Blocks& blocks : blocks_) {
    if (!blocks.coding.has_blocks()) continue;
    Count left = blocks.coding.block - seen_ % blocks.coding.block;
    for (Count i = 0; i < moments.size(); ++i) {
      blocks.open_absmax = math::widen_absmax(blocks.open_absmax, moments[i]);
      if (--left > 0 && seen_ + i + 1 < elements_) continue;
      tally(blocks.absmax[0], blocks.open_absmax.m);
      tally(blocks.absmax[1], blocks.open_absmax.v);
      blocks.open_absmax = {};
      left = blocks.coding.block;
    }
  }
  seen_ += moments.size();
}

MomentPicture MomentSurvey::picture() const {
  MomentPicture picture{optimizers_, {{{bins_of(values_[0]), zeros_[0]}, {bins_of(values_[1]), zeros_[1]}}}};
  const math::LinearGrids grids = math::linear_grids(ranges_);
  for (const Blocks& blocks : blocks_) {
    const math::Moments absmax = math::widen_absmax(
        blocks.coding.first_absmax(), {median_of(blocks.absmax[0]), median_of(blocks.absmax[1])});
    const bool is_uniform = blocks.coding.codec == math::StateCodec::linear;
    std::array<std::vector<float>, 2> levels;
    math::with_levels_of(blocks.coding.codec, [&]<class Levels>(Levels) {
      for (int code = 0; code < 1 << Levels::kBits; ++code) {
        const math::Moments level = is_uniform ? math::decode_linear(grids, {code, code})
                                               : Levels::decode({code, code}, Levels::scales_for(absmax));
        levels[0].push_back(fabsf(level.m));
        levels[1].push_back(fabsf(level.v));
      }
    });
    for (std::size_t i = 0; i < levels.size(); ++i) {
      std::erase(levels[i], 0.0F);
      std::ranges::sort(levels[i]);
      levels[i].erase(std::unique(levels[i].begin(), levels[i].end()), levels[i].end());
      picture.moments[i].levels.push_back(levels[i]);
      const float of_table = levels[i].empty() ? 0 : levels[i][0];
      picture.moments[i].finest_steps.push_back(is_uniform ? (i == 0 ? grids.m : grids.v).step : of_table);
    }
  }
  return picture;
}

}  // namespace quantscope
