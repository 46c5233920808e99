// The tables and the finding of `ste probe`.
#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "engine/analyses/columns.h"
#include "engine/analyses/gradients/ste_probe.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

struct ProbeRow {
  const TensorProbe* tensor;  // null in a total
  std::string estimator;
  ProbeMetrics metrics;
};

std::vector<Field<ProbeRow>> probe_fields(std::vector<Field<ProbeRow>> first,
                                          std::vector<Field<ProbeRow>> last) {
  for (const auto& [name, metric] : {std::pair("dead_share", &ProbeMetrics::dead_share),
                                     std::pair("clipped_share", &ProbeMetrics::clipped_share),
                                     std::pair("grad_norm_ratio", &ProbeMetrics::norm_ratio),
                                     std::pair("cosine_to_smoothed", &ProbeMetrics::cosine)}) {
    first.push_back({column(name),
                     [member = metric](const ProbeRow& row) { return optional_cell(row.metrics.*member); }});
  }
  first.insert(first.end(), last.begin(), last.end());
  return first;
}

std::string probe_status(const ProbeRow& row) {
  const TensorProbe& tensor = *row.tensor;
  if (!tensor.info->has_values()) return obstacle(*tensor.info);
  if (!tensor.obstacle.empty()) return tensor.obstacle;
  if (!row.metrics.is_finite) return "the gradient is not finite";
  const Count left_out = tensor.info->elements - tensor.finite;
  return left_out == 0 ? "ok" : "non-finite values: " + std::to_string(left_out);
}

}  // namespace

Table probe_table(const ProbeResult& result) {
  using Row = const ProbeRow&;
  const auto owner = std::make_shared<const ProbeResult>(result);
  std::vector<ProbeRow> rows;
  for (const TensorProbe& tensor : owner->tensors) {
    for (std::size_t i = 0; i < result.estimators.size(); ++i)
      rows.push_back({&tensor, result.estimators[i].name, result.metrics(tensor, i)});
  }
  return make_table(
      std::move(rows),
      probe_fields({{column("tensor"), [](Row row) { return row.tensor->info->name; }},
                    {column("estimator"), [](Row row) { return row.estimator; }},
                    {column("bits"), [owner](Row) { return std::int64_t{owner->grid.bits()}; }},
                    {column("scale"),
                     [](Row row) { return row.tensor->step ? float_cell(*row.tensor->step) : Cell(); }}},
                   {{column("grad_scale"), [](Row row) { return optional_cell(row.metrics.step_gradient); }},
                    {column("elements"), [](Row row) { return count_cell(row.tensor->info->elements); }},
                    {column("status"), probe_status},
                    {column("kept"), [](Row row) { return row.tensor->kept ? "yes" : "no"; }},
                    {column("backend"), [owner](Row) { return owner->backend; }}}));
}

Table probe_summary_table(const ProbeResult& result) {
  using Row = const ProbeRow&;
  std::vector<ProbeRow> rows;
  rows.reserve(result.estimators.size());
  for (std::size_t i = 0; i < result.estimators.size(); ++i)
    rows.push_back({nullptr, result.estimators[i].name, result.total(i)});
  return make_table(
      std::move(rows),
      probe_fields(
          {{column("estimator"), [](Row row) { return row.estimator; }},
           {column("bits"), [bits = result.grid.bits()](Row) { return std::int64_t{bits}; }},
           {column("elements"), [values = result.counted_values()](Row) { return count_cell(values); }}},
          {{column("backend"), [backend = result.backend](Row) { return backend; }}}));
}

std::string probe_finding(const ProbeResult& result) {
  if (result.counted_values() == 0 || result.estimators.empty())
    return result.grid.spec().format ? "There are no finite values that the format can hold."
                                     : "There are no finite values to probe.";
  std::vector<ProbeMetrics> totals;
  totals.reserve(result.estimators.size());
  for (std::size_t i = 0; i < result.estimators.size(); ++i) totals.push_back(result.total(i));
  const auto name_of = [&](auto total) {
    return result.estimators[static_cast<std::size_t>(total - totals.begin())].name;
  };
  const auto deadest = std::ranges::max_element(totals, {}, &ProbeMetrics::dead_share);
  const auto closest = std::ranges::max_element(totals, {}, &ProbeMetrics::cosine);
  const std::string subject = result.tensors.size() == 1 ? printable(result.tensors[0].info->name)
                                                         : short_count(result.counted_values()) + " weights";
  std::string text = fmt::format("{}, {} of {} lies outside the codes. ", result.grid.opening(),
                                 percent(*totals[0].clipped_share), subject);
  for (auto total = totals.begin(); total != totals.end(); ++total) {
    if (!total->is_finite) text += fmt::format("The gradient of {} is not finite. ", name_of(total));
  }
  text += *deadest->dead_share > 0
              ? fmt::format("{} gives {} no gradient", name_of(deadest), percent(*deadest->dead_share))
              : std::string("Every value gets a gradient");
  if (totals.size() > 1 && *deadest->dead_share > 0)
    text += std::ranges::count(totals, deadest->dead_share, &ProbeMetrics::dead_share) == 1
                ? ", the most of any"
                : ", which no other exceeds";
  if (!closest->cosine) return text + ".";
  return text + fmt::format("; {} {} the smoothed derivative, at a cosine of {:.3f}.", name_of(closest),
                            totals.size() > 1 ? "is closest to" : "follows", *closest->cosine);
}

}  // namespace quantscope
