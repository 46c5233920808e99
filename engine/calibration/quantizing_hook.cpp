#include "engine/calibration/quantizing_hook.h"

#include "engine/quantize/activation_format.h"

namespace quantscope {

Hook quantizing_hook(ActivationRecipe recipe) {
  if (!recipe.inputs && !recipe.cache) return {};
  return [shared = std::make_shared<const ActivationRecipe>(std::move(recipe))](
             const Site& site, const Site&, DeviceMatrix& values, WorkerQueue& worker) -> Execution::Merge {
    const std::optional<Format>& format = site.is_cache ? shared->cache : shared->inputs;
    if (format && (site.is_cache || !shared->kept.contains(site.weight)))
      values = restore_activations(values, *format, range_at(shared->calibration, site), worker);
    return {};
  };
}

}  // namespace quantscope
