#include "engine/analyses/gradients/autograd_quantizer.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/backends/cpu/cpu_backend.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

FakeQuantizer fake_quantizer_from(const Arguments& arguments) {
  SteOptions options;
  read_arguments(options.shared_fields("", "", "") + OptionFields{options.delta_field()}, arguments);
  const Estimators chosen = options.chosen(parse_estimators({"standard"}));
  if (chosen.size() > 1) throw UsageError("choose one estimator: " + join_as_prose(names_of(chosen), "or"));
  return {options.settings, chosen.front()};
}

}  // namespace

AutogradQuantizer::AutogradQuantizer(const Arguments& arguments)
    : definition_(fake_quantizer_from(arguments)) {}

void AutogradQuantizer::with_quantizer(const Operand& operand,
                                       const std::function<void(TensorQuantizer&)>& use) const {
  const SteSettings& settings = definition_.settings;
  const Count length = settings.has_row_steps() ? operand.columns : operand.values.size();
  const Count groups = operand.values.size() / length;
  if (settings.quantizer.format && !(operand.steps.empty() && operand.offsets.empty()))
    throw UsageError(settings.quantizer.name() + " chooses its own scales, so it takes no scale or offset");
  if (!operand.steps.empty() && operand.steps.size() != groups)
    throw UsageError(fmt::format("the scale has {}, but one per {} makes {}",
                                 counted(operand.steps.size(), "value"), settings.per, groups));
  if (!operand.offsets.empty() && operand.offsets.size() != operand.steps.size())
    throw UsageError("an offset needs a scale with as many values");
  if (!all_finite(operand.steps) || !all_finite(operand.offsets))
    throw Error("the scale or the offset is not finite");

  Execution execution(cpu_backend());
  WorkerQueue worker(execution.backend());
  const QuantizerContext context(definition_, operand.seed, execution, worker);
  TensorQuantizer quantizer(context, "the tensor", operand.columns, stream_for(Draw::rounding, 0));
  if (!operand.steps.empty()) {
    Steps steps{length, operand.steps, operand.offsets};
    for (float& step : steps.steps) step = std::max(step, kStepFloor);
    quantizer.use_steps(std::move(steps));
  }
  use(quantizer);
}

std::vector<float> AutogradQuantizer::forward(const Operand& operand, float* out) const {
  std::vector<float> steps;
  if (operand.values.empty()) return steps;
  with_quantizer(operand, [&](TensorQuantizer& quantizer) {
    quantizer.forward(operand.values, out, 0);
    steps = quantizer.steps().steps;
  });
  // A run that has diverged must not look healthy.
  for (Count i = 0, count = all_finite(operand.values) ? 0 : operand.values.size(); i < count; ++i)
    out[i] = std::isfinite(operand.values[i]) ? out[i] : operand.values[i];
  return steps;
}

AutogradQuantizer::StepGradients AutogradQuantizer::backward(const Operand& operand, float* gradient) const {
  StepGradients found;
  if (operand.values.empty()) return found;
  with_quantizer(operand, [&](TensorQuantizer& quantizer) {
    quantizer.backward(operand.values, gradient, 0);
    found = {quantizer.step_gradients(), quantizer.offset_gradients()};
    const double factor =
        definition_.estimator.step_factor(definition_.settings.grid(), quantizer.steps().length);
    for (std::vector<double>* sums : {&found.first, &found.second}) {
      for (double& sum : *sums) sum *= factor;
    }
  });
  found.first.resize(operand.steps.size());
  found.second.resize(operand.offsets.size());
  return found;
}

}  // namespace quantscope
