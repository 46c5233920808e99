#include "engine/analyses/adam/moment_picture.h"

#include <algorithm>
#include <map>
#include <numeric>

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

MomentSurvey::MomentSurvey(const std::vector<Optimizer>& optimizers, Count elements)
    : elements_(elements), values_{Tally(kTallyBuckets), Tally(kTallyBuckets)} {
  for (const Optimizer& optimizer : optimizers) {
    if (optimizer.codecs_for(elements).is_float32()) continue;
    optimizers_.push_back(optimizer);
    blocks_.push_back({optimizer.codecs_for(elements).m, {}, values_});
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
    if (blocks.codec.scaling != MomentCodec::Scaling::block_absmax) continue;
    Count left = blocks.codec.block - seen_ % blocks.codec.block;
    for (Count i = 0; i < moments.size(); ++i) {
      blocks.open_absmax = math::widen_absmax(blocks.open_absmax, moments[i]);
      if (--left > 0 && seen_ + i + 1 < elements_) continue;
      tally(blocks.absmax[0], blocks.open_absmax.m);
      tally(blocks.absmax[1], blocks.open_absmax.v);
      blocks.open_absmax = {};
      left = blocks.codec.block;
    }
  }
  seen_ += moments.size();
}

MomentPicture MomentSurvey::picture() const {
  MomentPicture picture{optimizers_, {{{bins_of(values_[0]), zeros_[0]}, {bins_of(values_[1]), zeros_[1]}}}};
  const math::LinearGrids grids = math::linear_grids(ranges_);
  for (const Blocks& blocks : blocks_) {
    const math::Moments absmax{median_of(blocks.absmax[0]), median_of(blocks.absmax[1])};
    const bool is_uniform = blocks.codec.levels == MomentCodec::Levels::uniform;
    std::array<std::vector<float>, 2> levels;
    for (int code = 0; code < math::kDynamicCodes; ++code) {
      const math::Moments level =
          is_uniform ? math::decode_linear(grids, {code, code}) : math::decode_dynamic({code, code}, absmax);
      levels[0].push_back(fabsf(level.m));
      levels[1].push_back(level.v);
    }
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
