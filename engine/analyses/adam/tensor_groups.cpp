#include "engine/analyses/adam/tensor_groups.h"

#include "engine/analyses/columns.h"
#include "engine/checkpoints/tensor_names.h"

namespace quantscope {

std::string role_glob(const std::string& name) {
  const std::string layer = split_name(name).layer;
  return layer.empty() || layer == name ? name : '*' + name.substr(layer.size());
}

std::vector<GroupDrift> tensor_groups(const SizeComparison& size,
                                      const std::vector<const OptimizerRun*>& runs, TensorGrouping by) {
  std::vector<GroupDrift> groups;
  std::map<std::string, std::size_t> places;
  for (const OptimizerRun* run : runs) {
    for (std::size_t i = 0; i < run->tensors.size(); ++i) {
      const std::string& tensor = size.tensor_names[i];
      const auto [layer, role] = split_name(tensor);
      const std::string& name = by == TensorGrouping::tensor                    ? tensor
                                : by == TensorGrouping::layer && !layer.empty() ? layer
                                                                                : role;
      const auto [place, is_new] = places.emplace(name, groups.size());
      if (is_new) groups.push_back({name, role_glob(tensor), !layer.empty()});
      groups[place->second].found += run->tensors[i];
    }
  }
  return groups;
}

double largest_role_growth(const AdamResult& result, const SizeComparison& size, const OptimizerRun& run) {
  std::vector<const OptimizerRun*> baseline = size.runs_of(result.baseline);
  std::erase_if(baseline, [&](const OptimizerRun* each) { return each->seed != run.seed; });
  const std::vector<GroupDrift> roles = tensor_groups(size, {&run}, TensorGrouping::role);
  const std::vector<GroupDrift> exact = tensor_groups(size, baseline, TensorGrouping::role);
  double growth = 1;
  for (std::size_t i = 0; i < std::min(roles.size(), exact.size()); ++i) {
    if (exact[i].found.max_abs_weight > 0)
      growth = std::max(growth, roles[i].found.max_abs_weight / exact[i].found.max_abs_weight);
  }
  return growth;
}

std::string suggested_spec(const AdamResult& result, const SizeComparison& size, std::size_t optimizer) {
  const std::vector<GroupDrift> roles = tensor_groups(size, size.runs_of(optimizer), TensorGrouping::role);
  const std::vector<GroupDrift> exact =
      tensor_groups(size, size.runs_of(result.baseline), TensorGrouping::role);
  if (roles.empty() || roles.size() != exact.size()) return {};
  std::vector<double> drifts(roles.size());
  std::ranges::transform(roles, drifts.begin(),
                         [](const GroupDrift& role) { return role.found.drift.ratio(); });
  std::ranges::sort(drifts);
  const double limit = std::max(kMostTrackingDrift, 2 * drifts[(drifts.size() - 1) / 2]);
  const Optimizer& own = result.optimizers[optimizer];
  Words globs;
  Count kept = 0;
  Count all = 0;
  for (std::size_t i = 0; i < roles.size(); ++i) {
    const TensorPoint& found = roles[i].found;
    all += found.elements;
    const bool suffers = found.drift.ratio() > limit ||
                         found.max_abs_weight > kMostTrackingWeightRatio * exact[i].found.max_abs_weight;
    if (!suffers || std::ranges::count(own.kept, roles[i].glob) > 0) continue;
    globs.push_back(roles[i].glob);
    kept += found.elements;
  }
  return 2 * kept <= all ? own.spec_keeping(globs) : "";
}

Table tensor_group_table(const AdamResult& result, TensorGrouping by) {
  struct GroupRow {
    std::string optimizer;
    Count parameters;
    std::uint64_t seed;
    Count step;
    GroupDrift group;
    double all_apart;
  };
  using Row = const GroupRow&;
  std::vector<GroupRow> rows;
  for (const SizeComparison& size : result.sizes) {
    for (const OptimizerRun& run : size.runs) {
      if (run.optimizer >= result.shown_optimizers) continue;
      TensorPoint all;
      for (const TensorPoint& tensor : run.tensors) all += tensor;
      for (const GroupDrift& group : tensor_groups(size, {&run}, by))
        rows.push_back({result.optimizers[run.optimizer].spec, size.parameters, run.seed, run.tensors_step,
                        group, all.drift.apart});
    }
  }
  Table table = make_table<GroupRow>(
      std::move(rows), {{column("optimizer"), [](Row row) { return row.optimizer; }},
                        {column("params"), [](Row row) { return count_cell(row.parameters); }},
                        {column("seed"), [](Row row) { return seed_cell(row.seed); }},
                        {column("step"), [](Row row) { return count_cell(row.step); }},
                        {column("group"), [](Row row) { return row.group.name; }},
                        {column("drift"), [](Row row) { return row.group.found.drift.ratio(); }},
                        {column("drift_share"),
                         [](Row row) { return defined_cell(row.group.found.drift.apart / row.all_apart); }},
                        {column("v_zero_share"), [](Row row) { return row.group.found.v_zero_share(); }},
                        {column("max_abs_weight"), [](Row row) { return row.group.found.max_abs_weight; }},
                        {column("elements"), [](Row row) { return count_cell(row.group.found.elements); }}});
  table.columns[1].detail = result.sizes.size() == 1;
  return table;
}

}  // namespace quantscope
