// What the layouts that are stored in safetensors files share.
#pragma once

#include "engine/checkpoints/layouts/writer.h"

namespace quantscope {

// This key is in the metadata of every safetensors file that we export.
inline constexpr const char* kExportMark = "quantscope_export";
// The name under which transformers looks for the weights in a folder.
inline constexpr const char* kWeightsFileName = "model.safetensors";
// The name of a packed export in a folder. Under the usual name, transformers would load it as a model whose
// weights are missing.
inline constexpr const char* kPackedFileName = "packed.safetensors";

// Sets the tensors' offsets, and returns a header with this metadata. Throws if a name is
// repeated, if safetensors lacks a type, or if the header would exceed our own limits for reading.
FileHeader lay_out_safetensors(std::vector<OutputTensor>& tensors, const Metadata& metadata);

}  // namespace quantscope
