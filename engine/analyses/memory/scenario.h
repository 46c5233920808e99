// What a model is used for, and the memory that grows with its context: activations and the KV cache.
#pragma once

#include "engine/formats/format.h"
#include "engine/model/model_shape.h"

namespace quantscope {

constexpr Count kMostContext = Count{1} << 30U;
constexpr Count kLargestBatch = 1'000'000;
inline const std::vector<std::string> kScenarioNames = {"train", "lora", "qlora", "serve"};

// How weights or cached values are stored: in a format, or else in this many bytes each, or with 0 as in the
// source.
struct ValueStorage {
  std::string spec;
  std::optional<Format> format;
  Count plain_bytes = 0;
};

// Accepts f32, bf16, f16, source, and any format's spec.
ValueStorage parse_storage(const std::string& spec);

struct Scenario {
  enum class Kind : std::uint8_t { train, lora, qlora, serve };

  Kind kind = Kind::train;
  ModelShape model;
  Count batch = 1;  // on each device
  Count context = 0;
  Count value_bytes = 2;    // of what is computed and not quantized
  bool has_master = false;  // a float32 copy of what is trained
  bool has_checkpoints = false;
  Count rank = 0;
  Count zero_stage = 0;
  Count devices = 1;
  ValueStorage kv;

  [[nodiscard]] bool is_serving() const { return kind == Kind::serve; }
  [[nodiscard]] bool has_adapters() const { return kind == Kind::lora || kind == Kind::qlora; }
  // Returns the number of devices among which ZeRO divides what it begins to shard at this stage.
  [[nodiscard]] Count shards(Count stage) const { return zero_stage >= stage ? devices : 1; }

  // Returns the sizes of LoRA's two matrices for each matrix in the layers. A mixture of experts has them
  // only in its attention.
  [[nodiscard]] std::vector<std::pair<WeightId, Count>> adapters() const;
  // Returns what autograd keeps for the backward pass in transformers, with fused attention and no dropout.
  [[nodiscard]] double activation_bytes() const;
  // Returns the most that one layer keeps, which checkpointing builds again in the backward pass.
  [[nodiscard]] double largest_layer_bytes() const;
  [[nodiscard]] double kv_bytes() const;
};

}  // namespace quantscope
