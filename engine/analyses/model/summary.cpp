#include "engine/analyses/model/summary.h"

#include "engine/analyses/columns.h"
#include "engine/checkpoints/tensor_names.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

constexpr const char* kWholeSource = "all";

std::string group_of(const TensorInfo& tensor, Grouping grouping) {
  if (grouping == Grouping::none) return kWholeSource;
  if (grouping == Grouping::expert) {
    const std::optional<Count> expert = tensor.stack_index ? tensor.stack_index : expert_in_name(tensor.name);
    return expert ? "expert." + std::to_string(*expert) : "other";
  }
  const NameParts parts = split_name(tensor.name);
  if (grouping == Grouping::role) return parts.role;
  return parts.layer.empty() ? "other" : parts.layer;
}

}  // namespace

const std::vector<std::string>& grouping_names() {
  static const std::vector<std::string> names = {"", "layer", "role", "expert"};
  return names;
}

void Total::add(const TensorResult& tensor) {
  const FormatResult& result = tensor.formats[format];
  if (!tensor.selected.counts) return;
  if (tensor.selected.kept) {
    coverage.add_kept(*tensor.info);
  } else {
    coverage.add(*tensor.info, result.obstacle);
  }
  const bool has_size =
      is_comparison ? result.metrics.has_value() : tensor.selected.kept || tensor.info->has_values();
  if (!has_size) return;
  elements += tensor.info->elements;
  bytes += tensor.selected.kept && !is_comparison ? tensor.info->bytes : result.bytes;
  if (tensor.selected.kept || !result.metrics) return;
  measured += tensor.info->elements;
  measured_bytes += result.bytes;
  if (result.weighted && result.weighted->cost > highest_cost) {
    costliest = &tensor;
    highest_cost = result.weighted->cost;
  }
  signal += result.metrics->sums.signal;
  noise += result.metrics->sums.noise;
  add_if_any(weighted, result.weighted);
  if (const auto decibels = result.metrics->sqnr_db();
      decibels && (!worst_sqnr_db || decibels < worst_sqnr_db)) {
    worst = &tensor;
    worst_sqnr_db = decibels;
  }
}

std::optional<double> Total::sqnr_db() const {
  return worst != nullptr ? std::optional(quantscope::sqnr_db(signal, noise)) : std::nullopt;
}

std::vector<Total> summarize(const ModelResult& result, Grouping grouping) {
  NaturalMap<std::vector<Total>> groups;
  const auto totals_of = [&](const std::string& group) -> std::vector<Total>& {
    std::vector<Total>& totals = groups[group];
    while (totals.size() < result.candidates.size())
      totals.push_back({.group = group, .format = totals.size(), .is_comparison = result.is_comparison()});
    return totals;
  };
  if (grouping == Grouping::none) totals_of(kWholeSource);
  for (const auto& tensor : result.tensors) {
    if (!tensor->selected.counts) continue;
    for (Total& total : totals_of(group_of(*tensor->info, grouping))) total.add(*tensor);
  }
  std::vector<Total> all;
  for (const auto& [group, totals] : groups) all.insert(all.end(), totals.begin(), totals.end());
  return all;
}

Table summary_table(const ModelResult& result, Grouping grouping) {
  const auto owner = std::make_shared<const ModelResult>(result);
  std::vector<Field<Total>> fields = {
      {column("group"), [](const Total& total) { return total.group; }},
      {column(result.is_comparison() ? "other" : "format"),
       [owner](const Total& total) { return owner->candidates[total.format].label(); }},
      {column("elements"), [](const Total& total) { return count_cell(total.counted_elements()); }},
      {column("bytes"),
       [](const Total& total) { return total.has_size() ? count_cell(total.bytes) : Cell(); }},
      {column("bits_per_weight"), [](const Total& total) { return optional_cell(total.bits()); }},
      {column("sqnr_db"), [](const Total& total) { return optional_cell(total.sqnr_db()); }},
      {column("covered_share"), [](const Total& total) { return optional_cell(total.coverage.share()); }},
      {column("worst_tensor"),
       [](const Total& total) { return total.worst ? Cell(total.worst->info->name) : Cell(); }},
      {column("worst_sqnr_db"), [](const Total& total) { return optional_cell(total.worst_sqnr_db); }},
      {column("backend"), [owner](const Total& total) { return owner->backend_of(total.format); }},
      {column("covered_bits_per_weight"),
       [](const Total& total) { return optional_cell(total.measured_bits()); }}};
  if (result.importance) {
    add_weighted_fields(fields, [](const Total& total) { return total.weighted; });
    fields.push_back({column("costliest_tensor"), [](const Total& total) {
                        return total.costliest != nullptr ? Cell(total.costliest->info->name) : Cell();
                      }});
  }
  std::vector<Total> totals = summarize(result, grouping);
  const bool covers_all =
      std::ranges::all_of(totals, [](const Total& total) { return total.coverage.left_out() == 0; });
  Table table = make_table(std::move(totals), std::move(fields));
  for (Column& shown : table.columns) {
    shown.detail = shown.detail && shown.name != "bytes";
    shown.is_idle = covers_all && shown.name == "covered_bits_per_weight";
  }
  return table;
}

LayerMap layer_map(const ModelResult& result) {
  std::vector<const TensorInfo*> quantized(result.tensors.size());
  std::ranges::transform(result.tensors, quantized.begin(), [](const auto& tensor) {
    return !tensor->selected.kept && tensor->info->has_values() ? tensor->info : nullptr;
  });
  return layer_map(quantized);
}

}  // namespace quantscope
