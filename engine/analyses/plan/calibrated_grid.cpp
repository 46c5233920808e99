#include "engine/analyses/plan/calibrated_grid.h"

#include <fmt/core.h>

#include "engine/analyses/quality/run_setup.h"
#include "engine/analyses/quality/score_summary.h"
#include "engine/analyses/quality/weight_groups.h"
#include "engine/calibration/calibrate_model.h"
#include "engine/calibration/fisher_pass.h"
#include "engine/calibration/trial_costs.h"

namespace quantscope {
namespace {

// Returns the grid's row of each tensor that the text says something about, and keeps all others as they are.
std::map<std::size_t, std::size_t> rows_to_try(ErrorGrid& grid, const LanguageModel& model) {
  std::map<std::size_t, int> axes;
  for (const auto& [weight, place] : model.places) axes[place.tensor] = model.output_axis(weight);
  std::map<std::size_t, std::size_t> rows;
  for (std::size_t row = 0; row < grid.tensors.size(); ++row) {
    SelectedTensor& tensor = grid.tensors[row];
    tensor.kept = tensor.kept || !axes.contains(tensor.index);
    if (!grid.is_quantized(row)) continue;
    if (tensor.axis != axes[tensor.index])
      throw Error(fmt::format(
          "with a calibration text, the blocks of '{}' must run along its inputs, so leave its axis alone",
          grid.info(row).name));
    rows[tensor.index] = row;
  }
  return rows;
}

// The groups whose KL can be measured apart. `awq` and `gptq` move scales and errors between the layers'
// matrices.
std::vector<NamedGroup> separable_groups(const LanguageModel& model, Method method) {
  if (method == Method::nearest || method == Method::weighted) return group_matrices(model, GroupBy::role);
  std::vector<NamedGroup> groups = {{"the layers"}, {"the output layer"}};
  for (const auto& [weight, place] : model.places) {
    NamedGroup& group = groups[place.tensor == model.places.at({WeightRole::output}).tensor ? 1 : 0];
    group.tensors.push_back(place.tensor);
    group.weights.insert(weight);
  }
  return groups;
}

// Applies a first plan on the first part of the text, and measures each group's KL on the rest. Where that
// differs from the prediction by more than its noise, the group's costs are scaled to fit.
void refine(ErrorGrid& grid, const Plan& first, const std::shared_ptr<const LanguageModel>& model,
            Method method, std::span<const Token> tokens, Execution& execution) {
  const Count held_out =
      std::clamp<Count>(tokens.size() / model->context / 4, 1, kWindowsInBatch) * model->context;
  if (tokens.size() == held_out)
    throw Error("refining a plan needs a calibration text of at least two windows");
  const std::vector<NamedGroup> groups = separable_groups(*model, method);
  const std::span<const Token> earlier = tokens.first(tokens.size() - held_out);
  if (calibrates(method, first.recipe()))
    execution.expect(static_cast<Count>(calibration_multiplications(*model, method, earlier.size())));
  const PreparedModel prepared =
      prepare_model(model, first.recipe(), first.runtime.get(), method, earlier, execution);
  std::vector<ModelVariant> variants = {{model}, {prepared.model, prepared.rest}};
  for (const NamedGroup& group : groups) variants.back().groups.push_back(group.weights);
  execution.expect(static_cast<Count>(scoring_multiplications(variants, held_out)));
  const VariantScores scores = score_variants(variants, tokens.last(held_out), execution).back();

  Words changes;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    const std::set<std::size_t> tensors(groups[i].tensors.begin(), groups[i].tensors.end());
    double predicted = 0;
    for (const PlannedTensor& tensor : first.tensors)
      predicted += tensors.contains(tensor.index) ? tensor.offer.cost : 0;
    const ScoreSummary measured = summarize_scores(scores.groups[i]);
    if (predicted <= 0 || !(measured.kl > 0) || std::abs(measured.kl - predicted) <= 2 * measured.kl_error)
      continue;
    for (std::size_t cell = 0; cell < grid.cells.size(); ++cell) {
      std::optional<WeightedError>& weighted = grid.cells[cell].weighted;
      if (weighted && tensors.contains(grid.tensors[cell / grid.formats.size()].index))
        weighted->cost *= measured.kl / predicted;
    }
    changes.push_back(fmt::format("{} by {:.2f}", printable(groups[i].name), measured.kl / predicted));
  }
  grid.calibration += fmt::format(
      " A first plan was measured on the last {} of that text, {}.",
      counted(held_out / model->context, "window"),
      changes.empty() ? "which bore them out" : "which scaled the costs of " + join_as_prose(changes));
}

}  // namespace

ErrorGrid calibrate_grid(ErrorGrid grid, const PlanOptions& options, const PlanSettings& settings,
                         Context& context) {
  const auto model =
      std::make_shared<const LanguageModel>(load_language_model(grid.source, options.method.context));
  const Method method = options.method.chosen();
  grid.warnings = model->warnings;
  const TextWindows text = ModelText(model->catalog(), context)
                               .calibration_windows(options.method.calibration, *model, grid.warnings);
  const std::map<std::size_t, std::size_t> rows = rows_to_try(grid, *model);
  const auto cell_of = [&](std::size_t tensor, std::size_t format) -> GridCell& {
    return grid.cells[rows.at(tensor) * grid.formats.size() + format];
  };
  const auto is_wanted = [&](std::size_t tensor, std::size_t format) {
    return rows.contains(tensor) && cell_of(tensor, format).state != GridCell::State::unheld &&
           !settings.forbids(model->catalog(), tensor, grid.formats[format]);
  };
  Execution& execution =
      start_run(context, options.engine, *model, trial_multiplications(*model, text.tokens.size()), {}, true);
  grid.backend = execution.backend().name();
  const TrialCosts costs = trial_costs(*model, grid.formats, is_wanted, method, text.tokens, execution);
  for (const auto& [tensor, of_formats] : costs) {
    for (const auto& [format, found] : of_formats)
      cell_of(tensor, format) = {.state = GridCell::State::measured,
                                 .signal = found.signal,
                                 .noise = found.noise,
                                 .weighted = WeightedError{.cost = found.cost}};
  }
  Words idle;
  for (const auto& [weight, place] : model->places) {
    const bool is_planned =
        rows.contains(place.tensor) && (!settings.runtime || !settings.runtime->keeps(place.tensor));
    if (weight.role == WeightRole::expert_down && is_planned && !costs.contains(place.tensor))
      idle.push_back(model->tensor_of(weight).name);
  }
  if (!idle.empty())
    grid.warnings.emplace_back("No token reached " + printable(some_of(idle)) +
                               ", so the plan takes their errors to cost nothing.");
  grid.calibration = fmt::format(
      "Costs and SQNRs are predicted for the method {}, from a sample of each matrix's rows and {} of the "
      "{}.",
      name_of(method), std::min(text.count(), kWindowsInBatch), text.description());
  if (options.refine) {
    const Planner planner(grid, settings);
    refine(grid, planner.solve(options.budget(planner)), model, method, text.tokens, execution);
  } else if (method == Method::awq || method == Method::gptq) {
    grid.calibration +=
        " They leave out what that method gains between matrices, and what it loses on another text.";
  }
  return grid;
}

}  // namespace quantscope
