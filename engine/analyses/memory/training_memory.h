// Adds up the bytes that training or serving needs, with the functions that size the real buffers.
#pragma once

#include <array>
#include <memory>

#include "engine/analyses/memory/scenario.h"
#include "engine/formats/optimizers.h"

namespace quantscope {

inline constexpr std::array kCommonGpuSizes = {8, 12, 16, 24, 32, 40, 48, 80, 96, 141, 192};  // in GiB

// Returns the names that leave weights unquantized: f32, bf16, f16 and source.
const std::vector<std::string>& plain_weight_types();
const std::vector<std::string>& default_weight_specs();

// Says what to add up. Each of `times` projects the model to that multiple of its size.
struct MemoryRequest {
  static constexpr Count kAssumedColumns = 4096;

  std::shared_ptr<const TensorSource> source;
  Rules rules;
  std::vector<Count> counts;         // parameter counts, used if there is no source; each is one matrix
  std::vector<std::string> weights;  // format specs, or plain_weight_types()
  std::vector<Optimizer> optimizers;
  DType gradients = DType::f32;
  std::vector<Count> times = {1};
  std::optional<double> gpu_gib;
  // It needs a source at its own size. Without one, only weights, gradients and optimizer state are counted.
  std::optional<Scenario> scenario;
};

// The memory of one combination of size, weight format and optimizer, on one device.
struct MemoryUse {
  Count parameters = 0;
  Count times = 1;
  std::string weights;
  std::string optimizer;  // empty when serving
  Count weight_bytes = 0;
  Count gradient_bytes = 0;
  Count state_bytes = 0;
  Count master_bytes = 0;
  Count activation_bytes = 0;
  Count kv_bytes = 0;
  Count adapter_bytes = 0;
  std::string obstacle;  // why nobody can run it
  // With a scenario and a GPU, these are the most that fits if all else stays. Each is 0 if nothing does.
  Count longest_context = 0;
  Count largest_batch = 0;
  Count weight_budget = 0;  // for the whole model, and at most its size in float32
  double most_bits = 0;     // for each weight that a format applies to

  // Returns the bytes that do not depend on the context and the batch.
  [[nodiscard]] Count fixed_bytes() const {
    return weight_bytes + gradient_bytes + state_bytes + master_bytes + adapter_bytes;
  }
  [[nodiscard]] Count total() const { return fixed_bytes() + activation_bytes + kv_bytes; }
};

// The memory of every combination. Those of one size are adjacent.
struct MemoryResult {
  std::vector<MemoryUse> uses;
  std::optional<double> gpu_gib;
  std::optional<Scenario> scenario;
  std::string preface;  // says so if the source is not a whole model
  Notices warnings;
  Notices notes;  // what is assumed and what is not counted

  [[nodiscard]] std::optional<double> gpu_bytes() const {
    return gpu_gib ? std::optional(*gpu_gib * 0x1p30) : std::nullopt;
  }
  // Returns the bytes that are left on the GPU, which must be given. They are negative if the use does not
  // fit.
  [[nodiscard]] double spare_bytes(const MemoryUse& use) const {
    return std::floor(*gpu_bytes()) - static_cast<double>(use.total());
  }
};

// Reads no values. Throws if the source has no parameters, or if a projection exceeds 2^56 values.
MemoryResult project_memory(const MemoryRequest& options);

}  // namespace quantscope
