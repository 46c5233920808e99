#include "engine/analyses/adam/adam_state.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/backends/chunking.h"
#include "engine/core/checks.h"
#include "engine/core/error.h"
#include "engine/quantize/error_metrics.h"
#include "engine/quantize/finite_values.h"
#include "engine/training/optimizer_state.h"

namespace quantscope {
namespace {

// A range of a pair's moments. Where m is not finite, or v is negative or not finite, both are set to zero.
// A missing m is zero too.
struct MomentWindow {
  MomentWindow(const TensorSource& source, const MomentPair& pair, Range positions, WorkerQueue& worker,
               const std::stop_token& stop)
      : m(worker.host_array<float>(positions.size())),
        v(worker.host_array<float>(positions.size())),
        is_valid(worker.host_array<bool>(positions.size())) {
    std::ranges::fill(m, 0.0F);
    const FloatSpan stored_m =
        pair.m ? read_floats({source, *pair.m}, positions, worker, stop) : FloatSpan(m);
    const FloatSpan stored_v = read_floats({source, pair.v}, positions, worker, stop);
    for (Count i = 0; i < m.size(); ++i) {
      is_valid[i] = math::is_finite(stored_m[i]) && stored_v[i] >= 0 && stored_v[i] <= FLT_MAX;
      m[i] = is_valid[i] ? stored_m[i] : 0;
      v[i] = is_valid[i] ? fabsf(stored_v[i]) : 0;  // fabsf turns -0 into 0
    }
  }

  std::span<float> m;
  std::span<float> v;
  std::span<bool> is_valid;
};

// Visits the pair's chunks in parallel. The merges that the visitor returns run in the order of the chunks.
void stream_pair(const TensorSource& source, const MomentPair& pair, Execution& execution,
                 const std::function<Execution::Merge(const MomentWindow&)>& visit) {
  const Chunking chunking({source, pair.v}, execution.backend());
  execution.run_on_workers(chunking.chunks(), [&](Count chunk, WorkerQueue& worker) {
    execution.advance(chunking.range(chunk).size());
    return visit({source, pair, chunking.range(chunk), worker, execution.stop_token()});
  });
}

bool needs_ranges(const StateRequest& options) {
  return std::ranges::any_of(options.optimizers,
                             [](const Optimizer& optimizer) { return optimizer.codecs.needs_ranges(); });
}

math::MomentRanges ranges_of_pair(const TensorSource& source, const MomentPair& pair, Execution& execution) {
  math::MomentRanges ranges;
  stream_pair(source, pair, execution, [&](const MomentWindow& window) -> Execution::Merge {
    const auto m = std::ranges::minmax(window.m);
    const auto v = std::ranges::minmax(window.v);
    return [&ranges, m, v] { math::merge(ranges, {{m.min, v.min}, {m.max, v.max}}); };
  });
  return ranges;
}

CodecSums codec_sums(const MomentWindow& window, Count first, std::span<const math::Moments> restored,
                     double epsilon) {
  CodecSums sums;
  const auto add = [](CodecSums::OfValue& to, double original, double coded) {
    to = {to.signal + original * original, to.noise + (coded - original) * (coded - original)};
  };
  for (Count i = 0; i < restored.size(); ++i) {
    if (!window.is_valid[first + i]) continue;
    const math::Moments original{window.m[first + i], window.v[first + i]};
    const auto update_of = [epsilon](math::Moments moments) {
      return static_cast<double>(moments.m) / (static_cast<double>(sqrtf(moments.v)) + epsilon);
    };
    const double update = update_of(original);
    const double coded_update = update_of(restored[i]);
    add(sums.m, original.m, restored[i].m);
    add(sums.v, original.v, restored[i].v);
    add(sums.update, update, coded_update);
    sums.largest_update = std::max(sums.largest_update, std::abs(update));
    sums.largest_coded_update = std::max(sums.largest_coded_update, std::abs(coded_update));
    sums.lost_v += original.v > 0 && restored[i].v == 0 ? 1 : 0;
    ++sums.counted;
  }
  return sums;
}

std::vector<CodecSums> measure_pair(const TensorSource& source, const MomentPair& pair,
                                    const StateRequest& options, Execution& execution) {
  const Count elements = source.catalog().tensors[pair.v].elements;
  if (pair.m) source.check_unchanged(*pair.m);
  source.check_unchanged(pair.v);
  const math::MomentRanges ranges =
      needs_ranges(options) ? ranges_of_pair(source, pair, execution) : math::MomentRanges{{0, 0}, {0, 0}};
  std::vector<CodecPair> codecs;
  std::vector<Count> blocks;
  for (const Optimizer& optimizer : options.optimizers) {
    codecs.push_back(optimizer.for_tensor(pair.name).codecs_for(elements));
    blocks.push_back(codecs.back().m.block);
  }
  const Chunking chunking(elements, std::max(execution.backend().chunk_values(), std::ranges::max(blocks)));
  std::vector<CodecSums> totals(blocks.size());
  execution.run_on_workers(chunking.chunks(), [&](Count chunk, WorkerQueue& worker) -> Execution::Merge {
    const Range read = chunking.window(chunk, {blocks.begin(), blocks.end()});
    const MomentWindow window(source, pair, read, worker, execution.stop_token());
    std::vector<CodecSums> sums(blocks.size());
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      const WorkerQueue::Scope scope(worker);
      const Range own = chunking.range(chunk, blocks[i]);
      if (own.empty()) continue;
      const Count first = own.begin - read.begin;
      sums[i] = codec_sums(window, first,
                           round_trip_moments(codecs[i], window.m.subspan(first, own.size()),
                                              window.v.subspan(first, own.size()), ranges, own.begin, worker),
                           options.epsilon);
    }
    execution.advance(chunking.range(chunk).size());
    return [&totals, sums] {
      for (std::size_t i = 0; i < sums.size(); ++i) totals[i].merge(sums[i]);
    };
  });
  return totals;
}

}  // namespace

bool has_moments(const Catalog& catalog, const MomentPair& pair) {
  return (!pair.m || catalog.tensors[*pair.m].has_values()) && catalog.tensors[pair.v].has_values();
}

void CodecSums::merge(const CodecSums& other) {
  for (const auto part : {&CodecSums::m, &CodecSums::v, &CodecSums::update})
    this->*part = {(this->*part).signal + (other.*part).signal, (this->*part).noise + (other.*part).noise};
  largest_update = std::max(largest_update, other.largest_update);
  largest_coded_update = std::max(largest_coded_update, other.largest_coded_update);
  counted += other.counted;
  lost_v += other.lost_v;
}

std::optional<double> CodecSums::m_rms() const {
  return counted > 0 ? std::optional(std::sqrt(m.signal / static_cast<double>(counted))) : std::nullopt;
}

std::optional<double> CodecSums::v_rms() const {
  return counted > 0 ? std::optional(std::sqrt(v.signal / static_cast<double>(counted))) : std::nullopt;
}

std::optional<double> CodecSums::m_sqnr_db() const {
  return counted > 0 ? std::optional(sqnr_db(m.signal, m.noise)) : std::nullopt;
}

std::optional<double> CodecSums::v_sqnr_db() const {
  return counted > 0 ? std::optional(sqnr_db(v.signal, v.noise)) : std::nullopt;
}

std::optional<double> CodecSums::v_zero_share() const {
  return counted > 0 ? std::optional(static_cast<double>(lost_v) / static_cast<double>(counted))
                     : std::nullopt;
}

std::optional<double> CodecSums::update_error() const {
  if (counted == 0) return std::nullopt;
  return update.noise == 0 ? 0 : std::sqrt(update.noise / update.signal);
}

std::optional<double> CodecSums::max_update_ratio() const {
  if (counted == 0) return std::nullopt;
  return largest_coded_update == largest_update ? 1 : largest_coded_update / largest_update;
}

std::optional<double> PairResult::risk(std::size_t optimizer) const {
  const CodecSums& own = sums[optimizer];
  if (pair.m || own.counted == 0) return own.update_error();
  return own.v.noise == 0 ? 0 : std::sqrt(own.v.noise / own.v.signal);
}

std::vector<const PairResult*> StateResult::by_risk(std::size_t optimizer) const {
  std::vector<const PairResult*> ranked(pairs.size());
  std::ranges::transform(pairs, ranked.begin(), [](const PairResult& pair) { return &pair; });
  std::ranges::stable_sort(ranked, std::greater(),
                           [&](const PairResult* pair) { return pair->risk(optimizer); });
  return ranked;
}

std::vector<Optimizer> coded_optimizers() {
  std::vector<Optimizer> coded = parse_optimizers({});
  std::erase_if(coded, std::mem_fn(&Optimizer::is_baseline));
  return coded;
}

StateResult analyze_state(const std::shared_ptr<const TensorSource>& source, const StateRequest& options,
                          Execution& execution) {
  require_positive("epsilon (eps)", options.epsilon);
  const Catalog& catalog = source->catalog();
  const std::vector<MomentPair> pairs = find_moment_pairs(catalog, options.rules);
  if (pairs.empty()) {
    throw Error(fmt::format(
        "{}: there are no tensors named NAME.exp_avg and NAME.exp_avg_sq, nor the moments of bitsandbytes or "
        "Adafactor{}",
        catalog.label,
        options.rules.include.empty() && options.rules.exclude.empty() ? "" : " that the rules keep"));
  }
  StateResult result{source, options.optimizers, {}, execution.backend().name()};
  for (const MomentPair& pair : pairs)
    execution.expect((needs_ranges(options) ? 2 : 1) * catalog.tensors[pair.v].elements);
  execution.run_in_order(pairs.size(), [&](Count i) -> Execution::Merge {
    PairResult of_pair{pairs[i], std::vector<CodecSums>(options.optimizers.size())};
    if (has_moments(catalog, pairs[i])) of_pair.sums = measure_pair(*source, pairs[i], options, execution);
    return [&result, of_pair] { result.pairs.push_back(of_pair); };
  });
  return result;
}

MomentPicture picture_of_pair(const TensorSource& source, const MomentPair& pair,
                              const std::vector<Optimizer>& optimizers, Execution& execution) {
  const Count elements = source.catalog().tensors[pair.v].elements;
  MomentSurvey survey(optimizers, pair.name, elements);
  if (!has_moments(source.catalog(), pair)) return survey.picture();
  execution.expect(elements);
  stream_pair(source, pair, execution, [&](const MomentWindow& window) -> Execution::Merge {
    std::vector<math::Moments> moments(window.m.size());
    for (Count i = 0; i < moments.size(); ++i) moments[i] = {window.m[i], window.v[i]};
    return [&survey, moments = std::move(moments)] { survey.add(moments); };
  });
  return survey.picture();
}

}  // namespace quantscope
