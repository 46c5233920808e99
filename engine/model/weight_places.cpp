#include "engine/model/weight_places.h"

#include <algorithm>
#include <numeric>

#include "engine/core/setting_values.h"
#include "engine/model/hyperparameters.h"

namespace quantscope {
namespace {

// Returns 0 if the model does not give one number of heads.
Count heads_in_role(const Catalog& model, WeightRole role) {
  constexpr double kMostHeads = 1e6;
  const auto setting =
      hyperparameter(model, role == WeightRole::query ? Hyperparameter::heads : Hyperparameter::kv_heads);
  const double heads = setting ? number_of(*setting).value_or(0) : 0;
  return heads >= 1 && heads <= kMostHeads ? static_cast<Count>(heads) : 0;
}

}  // namespace

WeightPlaces find_weight_places(const Architecture& architecture, const Catalog& stored,
                                const Catalog& described) {
  WeightPlaces places;
  for (std::size_t tensor = 0; tensor < stored.tensors.size(); ++tensor) {
    const TensorInfo& info = stored.tensors[tensor];
    if (info.shape.empty() || info.kind() == TensorKind::optimizer) continue;
    const std::vector<WeightId> weights = weights_named(architecture, naming_of(stored), info.name);
    // Fused weights share the rows equally, or in proportion to their heads.
    std::vector<Count> shares(weights.size(), 1);
    if (weights.size() > 1 && weights.front().role == WeightRole::query)
      std::ranges::transform(weights, shares.begin(),
                             [&](const WeightId& weight) { return heads_in_role(described, weight.role); });
    const Count total = std::accumulate(shares.begin(), shares.end(), Count{0});
    if (total == 0 || info.shape.front() % total != 0) continue;
    Range own;
    for (std::size_t i = 0; i < weights.size(); ++i) {
      own = {own.end, own.end + info.shape.front() / total * shares[i]};
      WeightPlace place{tensor, own, change_of(architecture, weights[i])};
      if (place.change == WeightChange::paired_rows)
        place.head_rows = rows_per_head(described, weights[i].role, own.size());
      places.emplace(weights[i], place);
    }
  }
  return places;
}

Count paired_row(Count row, Count head_rows, Naming from) {
  const Count within = row % head_rows;
  const Count half = head_rows / 2;
  return row - within +
         (from == Naming::gguf ? within % 2 * half + within / 2 : within % half * 2 + within / half);
}

Count rows_per_head(const Catalog& model, WeightRole role, Count rows) {
  const Count heads = heads_in_role(model, role);
  return heads > 0 && rows % (2 * heads) == 0 ? rows / heads : 0;
}

}  // namespace quantscope
