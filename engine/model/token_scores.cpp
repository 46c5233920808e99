#include "engine/model/token_scores.h"

#include <algorithm>
#include <cmath>

namespace quantscope {
namespace {

// A tile of the output layer and its logits should stay in the processor's cache.
constexpr Count kVocabularyTile = 1024;

// Returns the factors by which the sums of `total` and of `tile` were scaled.
std::pair<double, double> merge_logit_sums(math::LogitSums& total, const math::LogitSums& tile) {
  const float top = std::max(total.top, tile.top);
  const std::pair factors(std::exp(double{total.top} - top), std::exp(double{tile.top} - top));
  total = {total.sum * factors.first + tile.sum * factors.second, top,
           tile.top > total.top ? tile.top_index : total.top_index, total.target + tile.target};
  return factors;
}

void merge_comparison(math::LogitComparison& total, const math::LogitComparison& tile) {
  const auto [kept, added] = merge_logit_sums(total.original, tile.original);
  merge_logit_sums(total.other, tile.other);
  total.cross = total.cross * kept + tile.cross * added;
}

TokenScore score_of(const math::LogitComparison& total) {
  const auto& [original, other, cross] = total;
  const double kl =
      cross / original.sum + (double{other.top} - original.top) + std::log(other.sum / original.sum);
  // Rounding can take a KL of nearly zero below it.
  return {other.top + std::log(other.sum) - other.target, kl < 0 ? 0 : kl,
          original.top_index == other.top_index};
}

}  // namespace

void score_tokens(std::span<const FinalState> states, std::span<const Token> tokens, Count context,
                  Count vocabulary, RunExecution& execution) {
  const Range scored = scored_positions(context);
  const Count windows = tokens.size() / context;
  const math::LogitComparison none{{0, -FLT_MAX}, {0, -FLT_MAX}};
  std::vector totals(states.size(), std::vector(windows * scored.size(), none));
  for (Count first = 0; first < vocabulary; first += kVocabularyTile) {
    const Range tile{first, std::min(first + kVocabularyTile, vocabulary)};
    std::map<const WeightReader*, std::shared_ptr<DeviceArray>> weights;
    for (const FinalState& state : states) {
      const WeightReader& layer = *state.output_layer;
      if (!weights.contains(&layer))
        weights[&layer] = execution.make_array(tile.size(), layer.columns(),
                                               [&](float* out) { layer.read(tile, out, execution.host()); });
    }
    execution.device().run_on_workers(windows, [&](Count window, WorkerQueue& worker) -> Execution::Merge {
      ModelKernels& kernels = worker.queue().model();
      const Range rows{window * context + scored.begin, window * context + scored.end};
      const auto make_logits = [&] {
        return DeviceMatrix{worker.backend_array<float>(rows.size() * tile.size()), rows.size(), tile.size()};
      };
      const LogitTile logits{make_logits(), make_logits(), static_cast<Token>(first),
                             worker.send(&tokens[rows.begin + 1], rows.size())};
      const auto found = worker.host_array<math::LogitComparison>(rows.size());
      for (std::size_t i = 0; i < states.size(); ++i) {
        execution.device().check_stop();
        const WorkerQueue::Scope scope(worker);
        const DeviceMatrix own = i == 0 ? logits.original : logits.other;
        kernels.multiply(states[i].values.slice(rows), weights.at(states[i].output_layer)->matrix, nullptr,
                         own.data);
        if (states[i].logit_cap != 0)
          kernels.activate(own, {math::Activation::Kind::soft_cap, states[i].logit_cap}, nullptr);
        execution.device().advance(own.size() * states[i].values.columns);
        // Any comparison has the original's sums too.
        if (i == 0 && states.size() > 1) continue;
        kernels.compare_logits({logits.original, own, logits.first_token, logits.targets},
                               worker.receive(found.data(), found.size()));
        worker.finish();
        for (Count row = 0; row < rows.size(); ++row)
          merge_comparison(totals[i][window * rows.size() + row], found[row]);
      }
      return {};
    });
  }
  for (const math::LogitComparison& total : totals.back())
    states[0].scores->push_back(score_of({total.original, total.original}));
  for (std::size_t i = 1; i < states.size(); ++i)
    std::ranges::transform(totals[i], std::back_inserter(*states[i].scores), score_of);
}

}  // namespace quantscope
