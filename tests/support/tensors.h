// Short ways to put values through the engine.
#pragma once

#include <memory>
#include <vector>

#include "engine/backends/backend.h"
#include "engine/core/tensor_view.h"
#include "engine/formats/packed_tensor.h"
#include "engine/quantize/error_metrics.h"

namespace quantscope::test {

using Floats = std::vector<float>;

Floats gaussian(std::size_t count, int seed = 0);

// The reference, and the cpu backend on every vector target of this processor.
std::vector<const Backend*> host_backends();

// A source that owns its values. Without a shape they are a vector.
std::shared_ptr<const TensorSource> source_of(Floats values, Shape shape = {});

struct Engine {
  const Backend& backend;
  int threads = 2;

  [[nodiscard]] PackedTensor pack(const TensorView& view, const std::string& spec) const;
  [[nodiscard]] PackedTensor pack(const Floats& values, const std::string& spec,
                                  const Shape& shape = {}) const;
  [[nodiscard]] ErrorMetrics measure(const TensorView& view, const std::string& spec) const;
  [[nodiscard]] ErrorMetrics measure(const Floats& values, const std::string& spec,
                                     const Shape& shape = {}) const;
  [[nodiscard]] Floats restore(const PackedTensor& packed) const;
  [[nodiscard]] Floats round_trip(const Floats& values, const std::string& spec) const {
    return restore(pack(values, spec));
  }
};

// Gives a test class a run of each of its tests on each of host_backends(); call it in initTestCase_data.
void add_backend_rows();
Engine current_engine();

}  // namespace quantscope::test
