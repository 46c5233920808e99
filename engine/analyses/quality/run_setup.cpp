#include "engine/analyses/quality/run_setup.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/model/run_model.h"
#include "engine/quantize/activation_format.h"

namespace quantscope {

Execution& start_run(Context& context, const EngineOptions& engine, const LanguageModel& model,
                     double multiplications, std::vector<Format> formats, bool calibrates) {
  Execution& execution = context.start(engine, {.formats = std::move(formats),
                                                .multiplications = multiplications,
                                                .bytes = most_run_bytes(model),
                                                .calibrates = calibrates});
  execution.expect(static_cast<Count>(multiplications));
  return execution;
}

double estimated_seconds(const LanguageModel& model, double multiplications, Count windows, double variants) {
  // These are what one thread does in a second.
  constexpr double kMultiplications = 4.5e10;
  constexpr double kRestoredWeights = 4e8;
  double weights = 0;
  for (const auto& [weight, place] : model.places)
    weights += static_cast<double>(model.tensor_of(weight).elements);
  const double threads = default_thread_count();
  return multiplications / kMultiplications / std::min(threads, static_cast<double>(windows)) +
         variants * weights / kRestoredWeights / threads;
}

void require_activation_format(const Format& format) {
  if (const std::string obstacle = activation_obstacle(format); !obstacle.empty())
    throw Error(fmt::format("{} is only for weights: {}", format.spec, obstacle));
}

}  // namespace quantscope
