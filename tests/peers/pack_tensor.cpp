// Hands a peer our bytes: pack-tensor SOURCE TENSOR SPEC writes the codes, the scales and the restored
// float32 values to standard output.
#include <cstdio>
#include <exception>

#include "engine/backends/cpu/cpu_backend.h"
#include "engine/checkpoints/open_source.h"
#include "engine/formats/registry.h"
#include "engine/quantize/packing.h"

int main(int argc, char** argv) try {
  using namespace quantscope;
  if (argc != 4) return 2;
  const auto source = open_source(argv[1]);
  Execution execution(cpu_backend());
  const PackedTensor packed =
      quantize({*source, source->catalog().index_of(argv[2])}, parse_format(argv[3]), execution);
  std::vector<std::uint8_t> restored(packed.elements() * sizeof(float));
  restore(packed, DType::f32, restored.data(), restored.size(), execution);
  for (const auto& bytes : {packed.codes, packed.scales, restored}) {
    if (!bytes.empty()) std::fwrite(bytes.data(), 1, bytes.size(), stdout);
  }
  return 0;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
