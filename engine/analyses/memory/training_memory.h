// The bytes of weights, gradients and optimizer state, from the functions that size the real buffers.
#pragma once

#include <memory>

#include "engine/core/notice.h"
#include "engine/core/tensor_source.h"
#include "engine/formats/optimizers.h"
#include "engine/results/table.h"

namespace quantscope {

// What weights can be left as, besides being put into a format.
const std::vector<std::string>& plain_weight_types();
const std::vector<std::string>& default_weight_specs();

struct MemoryRequest {
  static constexpr Count kAssumedColumns = 4096;

  std::shared_ptr<const TensorSource> source;
  Rules rules;
  std::vector<Count> counts;  // in the place of a source: one matrix each
  std::vector<std::string> weights;
  std::vector<Optimizer> optimizers;
  DType gradients = DType::f32;
  std::vector<Count> times = {1};
  std::optional<double> gpu_gib;
};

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

struct MemoryResult {
  std::vector<MemoryUse> uses;
  std::optional<double> gpu_gib;
  Notices notes;  // what is assumed and what is not counted

  [[nodiscard]] std::optional<double> gpu_bytes() const {
    return gpu_gib ? std::optional(*gpu_gib * 0x1p30) : std::nullopt;
  }
};

MemoryResult project_memory(const MemoryRequest& options);
Table memory_table(const MemoryResult& result);
// A line for each size.
std::string memory_finding(const MemoryResult& result);

}  // namespace quantscope
