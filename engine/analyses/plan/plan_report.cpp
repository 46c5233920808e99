#include "engine/analyses/plan/plan_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "engine/analyses/columns.h"
#include "engine/analyses/model/findings.h"
#include "engine/checkpoints/plan_file.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

// Returns the basis as it is spelled in plan files and tables.
std::string basis_word(CostBasis basis) {
  constexpr std::array kWords = {"weight_error", "output_error", "loss"};
  return kWords[static_cast<std::size_t>(basis)];
}

std::string optimality_text(const Plan& plan) {
  if (plan.least_possible_cost >= plan.total.cost) return "No plan that fits costs less.";
  const double gap = 1 - std::max(plan.least_possible_cost, 0.0) / plan.total.cost;
  return fmt::format("The optimum costs at most {} % less.", gap < 1e-4 ? "0.01" : three_digits(100 * gap));
}

}  // namespace

std::string cost_name(CostBasis basis) {
  constexpr std::array kNames = {"squared weight error", "squared output error", "predicted KL divergence"};
  return kNames[static_cast<std::size_t>(basis)];
}

Table plan_table(const Plan& plan) {
  using Row = const PlannedTensor&;
  std::vector<Field<PlannedTensor>> fields = {
      {column("tensor"), [source = plan.source](Row row) { return row.info->name; }},
      {column("format"), [](Row row) { return row.treatment.text(); }},
      {column("elements"), [](Row row) { return count_cell(row.info->elements); }},
      {main_column("bytes"), [](Row row) { return count_cell(row.offer.bytes); }},
      {column("bits_per_weight"),
       [](Row row) { return optional_cell(bits_per_weight(row.offer.bytes, row.info->elements)); }},
      {column("sqnr_db"), [](Row row) { return optional_cell(row.sqnr_db); }}};
  if (plan.basis != CostBasis::weight_error && plan.calibration.empty())
    fields.push_back(
        {column("weighted_sqnr_db"), [](Row row) { return optional_cell(row.weighted_sqnr_db); }});
  fields.push_back({main_column("cost"), [](Row row) { return row.offer.cost; }});
  fields.push_back({column("cost_basis"), [word = basis_word(plan.basis)](Row) { return word; }});
  fields.push_back({column("status"), [](Row row) { return row.status; }});
  return make_table(plan.tensors, std::move(fields));
}

std::string plan_finding(const Plan& plan) {
  std::string text = fmt::format(
      "The plan takes {} ({:.2f} bits per weight), with a {} of {:.3g}", short_bytes(plan.total.bytes),
      bits_per_weight(plan.total.bytes, plan.elements).value_or(0), cost_name(plan.basis), plan.total.cost);
  if (plan.basis == CostBasis::loss) text += " nats per token";
  if (plan.best_mixture && plan.best_mixture->total.cost > plan.total.cost) {
    text +=
        fmt::format(". That is {} of the cost of {}, the best of llama.cpp's usual mixtures that fits ({})",
                    percent(plan.total.cost / plan.best_mixture->total.cost), plan.best_mixture->name,
                    short_bytes(plan.best_mixture->total.bytes));
  } else if (plan.best_uniform && plan.best_uniform->total.cost > plan.total.cost) {
    text +=
        fmt::format(". That is {} of the cost of {}, the best single format that fits",
                    percent(plan.total.cost / plan.best_uniform->total.cost), plan.best_uniform->format.spec);
  }
  return text + ". " + optimality_text(plan);
}

Notice ignored_bytes_warning(const Plan& plan) {
  return fmt::format(
      "The exported file is {} larger than the plan, because the rules leave tensors out of the budget.",
      short_bytes(plan.ignored_bytes));
}

Notices plan_warnings(const Plan& plan) {
  std::vector<std::string> nonfinite;
  std::vector<std::string> underflowing;
  for (const PlannedTensor& tensor : plan.tensors) {
    if (tensor.has_nonfinite) nonfinite.push_back(tensor.info->name);
    if (tensor.underflows) underflowing.push_back(tensor.info->name);
  }
  Notices warnings = plan.warnings;
  if (plan.ignored_bytes > 0) warnings.push_back(ignored_bytes_warning(plan));
  if (!nonfinite.empty())
    warnings.emplace_back("There are non-finite values in " + printable(some_of(nonfinite)) +
                          ". They are left out of the cost, and no format can hold them.");
  if (!underflowing.empty())
    warnings.emplace_back("Scales underflow in " + printable(some_of(underflowing)) +
                          ", so whole rows of small weights become zero.");
  if (plan.coverage.left_out() > 0 && !plan.coverage.is_partial())
    warnings.emplace_back(plan.coverage.statement());
  return warnings;
}

Notices plan_notes(const Plan& plan) {
  Notices notes;
  if (!plan.calibration.empty()) notes.emplace_back(NoticeKind::caveat, plan.calibration);
  if (plan.runtime)
    notes.emplace_back(
        fmt::format("The file for {} has exactly {} bytes, of which {} belong to no planned tensor.",
                    plan.runtime->name(), with_thousands(plan.total.bytes), short_bytes(plan.overhead)));
  if (plan.basis == CostBasis::weight_error)
    notes.emplace_back(
        std::string("With no importance that applies, this plan rests on weight error alone. ") +
        kProxyCaveat);
  if (plan.basis == CostBasis::output_error)
    notes.emplace_back(
        "The importance has no sensitivities, so an error costs the same at the output of any tensor.");
  if (std::ranges::any_of(
          plan.tensors,
          [](const PlannedTensor& tensor) { return tensor.sqnr_db && !tensor.weighted_sqnr_db; }) &&
      plan.basis != CostBasis::weight_error && plan.calibration.empty())
    notes.emplace_back("Tensors without importance are costed as the median tensor is.");
  if (std::ranges::any_of(plan.tensors, [](const PlannedTensor& tensor) {
        return tensor.treatment.format && tensor.treatment.format->has_fitted_levels();
      }))
    notes.emplace_back("No runtime loads fit4; a runtime's own formats give a plan to deploy.");
  std::ranges::copy(plan.notes, std::back_inserter(notes));
  return notes;
}

std::string plan_text(const Plan& plan) {
  return plan_text(
      plan.source->catalog(), plan.recipe(),
      {plan.budget, plan.total.bytes, plan.total.cost, plan.least_possible_cost, basis_word(plan.basis)});
}

}  // namespace quantscope
