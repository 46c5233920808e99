// Writes a source again, with each tensor quantized as a recipe says.
#pragma once

#include "engine/backends/execution.h"
#include "engine/calibration/methods/method.h"
#include "engine/checkpoints/runtimes/runtime.h"
#include "engine/core/notice.h"
#include "engine/core/tensor_source.h"
#include "engine/devices/backend_choice.h"
#include "engine/io/output_file.h"
#include "engine/model/tokenizer/token.h"
#include "engine/quantize/recipe.h"

namespace quantscope {

enum class ExportKind : std::uint8_t {
  restored,        // floats that have been quantized and restored, which any runtime loads
  packed,          // codes and scales, which only QuantScope opens
  llama_quantize,  // no weights, but the arguments that make llama-quantize apply the recipe
};

// Says what to write, and where.
struct ExportRequest {
  Recipe recipe;
  std::filesystem::path output;  // a file, or a folder that also receives the model's other files
  ExportKind kind = ExportKind::restored;
  std::optional<DType> dtype;  // of the floats that are written; without it, each tensor keeps its own
  Paths inputs;  // files that the output must not replace, besides those of the source and the formats

  std::shared_ptr<const Runtime>
      runtime;  // If this is set, it decides the layout, and not `kind` or `dtype`.
  std::shared_ptr<const LanguageModel>
      model;  // It may be null if there is no runtime and no calibration text.
  Method method = Method::nearest;
  Tokens calibration;
  bool has_input_scales = false;  // whether the runtime stores static scales for activations
};

// Gives `format` to every tensor that the rules select and that it can hold. Appends to `notes` which tensors
// it cannot hold.
Recipe uniform_recipe(const TensorSource& source, const Format& format, const Rules& rules, ExportKind kind,
                      Notices& notes);

// Returns a name for the output's file or folder, for a dialog to propose.
std::string suggested_export_name(const Catalog& catalog, const ExportRequest& request);

// Describes the work of an export, so that a backend can be chosen for it.
Work export_work(const Catalog& catalog, const ExportRequest& request);

struct ExportOutcome {
  Notices warnings;  // of values that could not be written in the usual way
  Notices notes;     // the first says what was written
};

// If this throws, an existing output is left as it was.
ExportOutcome export_model(const TensorSource& source, const ExportRequest& request, Execution& execution);

}  // namespace quantscope
