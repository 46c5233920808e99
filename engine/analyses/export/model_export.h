// A source written again, with each tensor as an assignment says.
#pragma once

#include "engine/backends/execution.h"
#include "engine/core/notice.h"
#include "engine/core/tensor_source.h"
#include "engine/devices/backend_choice.h"
#include "engine/io/output_file.h"
#include "engine/quantize/recipe.h"

namespace quantscope {

struct ExportOptions {
  enum class Kind : std::uint8_t { restored, packed, llama_quantize };

  Assignment assignment;
  std::filesystem::path output;
  Kind kind = Kind::restored;
  std::optional<DType> dtype;  // of floats; without one, each keeps its own
  Paths inputs;                // besides the source's files and the formats'
};

// One format for all that the rules leave to it and it can hold.
Assignment uniform_assignment(const TensorSource& source, const Format& format, const Rules& rules,
                              ExportOptions::Kind kind, Notices& notes);

Work export_work(const Catalog& catalog, const Assignment& assignment);
// Says what it has written, and then anything odd that it met.
Notices export_model(const TensorSource& source, const ExportOptions& options, Execution& execution);

}  // namespace quantscope
