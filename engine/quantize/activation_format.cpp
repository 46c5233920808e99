#include "engine/quantize/activation_format.h"

#include <algorithm>

#include "engine/backends/chunking.h"
#include "engine/quantize/quantizer.h"
#include "engine/quantize/rotation.h"

namespace quantscope {

std::string activation_obstacle(const Format& format) {
  if (format.fitting() != Fitting::none) return "it fits its scales or levels to a whole tensor";
  if (format.rotation > 1 && has_static_scale(format)) return "it rotates under a scale for the whole tensor";
  return format.is_double_quantized() ? "it quantizes its scales over a whole tensor" : "";
}

bool has_static_scale(const Format& format) {
  return format.has_tensor_scale() || (format.block_kind() == BlockRule::Kind::tensor &&
                                       format.coding().storage != math::ScaleStorage::none);
}

DeviceMatrix restore_activations(DeviceMatrix values, const Format& format, std::optional<math::Extent> range,
                                 WorkerQueue& worker) {
  // A format that rotates runs only on the processor.
  if (format.rotation > 1) {
    values.data =
        std::copy_n(values.data, values.size(), worker.backend_array<float>(values.size())) - values.size();
    rotate_runs({values.data, values.size()}, format.rotation);
  }
  const Values all{values.data, DType::f32, values.size()};
  const Blocks blocks = format.blocks(all.count, values.columns);
  math::CodingArgs coding{format.coding()};
  float absmax = range ? std::max(range->above, range->below) : 0;
  if (range && has_static_scale(format)) coding.clip = std::min(coding.clip, absmax);
  if (format.has_tensor_scale()) {
    if (!range) worker.queue().block_absmax(all, all.count, math::Side::both, worker.receive(&absmax, 1));
    worker.finish();
    coding.tensor_scale = tensor_scale_for(coding, absmax);
  } else if (range && has_static_scale(format)) {
    coding.known = coding.family == math::Family::affine ? *range : math::Extent{absmax};
  }
  const DeviceMatrix restored{worker.backend_array<float>(all.count), values.rows, values.columns};
  auto* codes = worker.backend_array<std::uint8_t>(kernel_code_bytes(coding, all.count));
  auto* scales =
      worker.backend_array<std::uint8_t>(blocks.begun_before(all.count) * math::bytes_per_scale(coding));
  for (const auto& [positions, first_block] : runs_on(worker.backend(), {0, all.count}, blocks, false)) {
    blocks.describe(positions, coding);
    worker.queue().quantize(all.slice(positions.begin, positions.size()), coding, codes, scales);
    worker.queue().restore(codes, scales, coding, positions.size(), DType::f32,
                           restored.data + positions.begin);
  }
  if (format.rotation > 1) rotate_runs({restored.data, restored.size()}, format.rotation);
  return restored;
}

}  // namespace quantscope
