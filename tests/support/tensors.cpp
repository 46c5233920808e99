#include "tests/support/tensors.h"

#include <QTest>
#include <random>

#include "engine/backends/cpu/cpu_backend.h"
#include "engine/backends/reference/reference_backend.h"
#include "engine/formats/registry.h"
#include "engine/quantize/measure.h"
#include "engine/quantize/packing.h"

namespace quantscope::test {

Floats gaussian(std::size_t count, int seed) {
  std::mt19937 bits(static_cast<unsigned>(seed));
  std::normal_distribution<float> normal;
  Floats values(count);
  for (float& value : values) value = normal(bits);
  return values;
}

std::vector<const Backend*> host_backends() {
  std::vector<const Backend*> backends = {&reference_backend()};
  for (const auto& backend : cpu_backends_by_target()) backends.push_back(backend.get());
  return backends;
}

std::shared_ptr<const TensorSource> source_of(Floats values, Shape shape) {
  struct Owner {
    Owner(Floats floats, const Shape& extents)
        : values(std::move(floats)),
          source(values.data(), values.size() * sizeof(float), DType::f32, extents) {}
    Floats values;
    MemorySource source;
  };
  if (shape.empty()) shape = {values.size()};
  const auto owner = std::make_shared<Owner>(std::move(values), shape);
  return {owner, &owner->source};
}

PackedTensor Engine::pack(const TensorView& view, const std::string& spec) const {
  Execution execution(backend, threads);
  return quantize(view, parse_format(spec), execution);
}

PackedTensor Engine::pack(const Floats& values, const std::string& spec, const Shape& shape) const {
  return pack(TensorView(*source_of(values, shape), 0), spec);
}

ErrorMetrics Engine::measure(const TensorView& view, const std::string& spec) const {
  Execution execution(backend, threads);
  return quantscope::measure(view, {{parse_format(spec)}}, execution).front();
}

ErrorMetrics Engine::measure(const Floats& values, const std::string& spec, const Shape& shape) const {
  return measure(TensorView(*source_of(values, shape), 0), spec);
}

Floats Engine::restore(const PackedTensor& packed) const {
  Execution execution(backend, threads);
  Floats values(packed.elements());
  quantscope::restore(packed, DType::f32, values.data(), values.size() * sizeof(float), execution);
  return values;
}

void add_backend_rows() {
  QTest::addColumn<std::size_t>("backend");
  for (std::size_t i = 0; i < host_backends().size(); ++i)
    QTest::newRow(host_backends()[i]->description().c_str()) << i;
}

Engine current_engine() {
  QFETCH_GLOBAL(const std::size_t, backend);
  return {*host_backends()[backend]};
}

}  // namespace quantscope::test
