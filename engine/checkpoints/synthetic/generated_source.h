#pragma once

#include <memory>

#include "engine/checkpoints/synthetic/distributions.h"
#include "engine/core/tensor_source.h"

namespace quantscope {

struct GeneratedTensor {
  std::string name;
  Shape shape;
  ValueGenerator generate;
};

// Returns a source of float32 tensors whose values are generated when they are read.
std::unique_ptr<TensorSource> make_generated_source(std::string label, std::vector<GeneratedTensor> tensors,
                                                    ModelSettings settings = {});

// Opens `random:DISTRIBUTION:SHAPE[:option=value]...`. A seed in the spec overrides `seed`.
std::unique_ptr<TensorSource> open_random(const std::string& spec, std::uint64_t seed);

}  // namespace quantscope
