// Adds up the bytes of weights, gradients and optimizer state, with the functions that size the real buffers.
#pragma once

#include <memory>

#include "engine/core/notice.h"
#include "engine/core/tensor_source.h"
#include "engine/formats/optimizers.h"
#include "engine/results/table.h"

namespace quantscope {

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
};

// The memory of one combination of size, weight format and optimizer.
struct MemoryUse {
  Count parameters = 0;
  Count times = 1;
  std::string weights;
  std::string optimizer;
  Count weight_bytes = 0;
  Count gradient_bytes = 0;
  Count state_bytes = 0;

  [[nodiscard]] Count total() const { return weight_bytes + gradient_bytes + state_bytes; }
};

// The memory of every combination. Those of one size are adjacent.
struct MemoryResult {
  std::vector<MemoryUse> uses;
  std::optional<double> gpu_gib;
  std::string preface;  // says so if the source is not a whole model
  Notices notes;        // what is assumed and what is not counted

  [[nodiscard]] std::optional<double> gpu_bytes() const {
    return gpu_gib ? std::optional(*gpu_gib * 0x1p30) : std::nullopt;
  }
};

// Reads no values. Throws if the source has no parameters, or if a projection exceeds 2^56 values.
MemoryResult project_memory(const MemoryRequest& options);
Table memory_table(const MemoryResult& result);
// Returns one line of text for each size.
std::string memory_finding(const MemoryResult& result);

}  // namespace quantscope
