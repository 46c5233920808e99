// Tells our own exports, which a later export may replace, from all other checkpoints.
#pragma once

#include <string>
#include "engine/io/input_file.h"

namespace quantscope {

// A safetensors export has kExportMark in its metadata.
bool is_export(const InputFile& file);
// An export for llama.cpp repeats general.file_type under this key. llama-quantize copies the key but changes
// the type, so what it makes of an export is no export.
inline constexpr const char* kGgufExportMark = "quantscope.file_type";

// Any other GGUF export lacks general.file_type, which llama.cpp's converter and llama-quantize always write,
// and is no imatrix.
bool is_gguf_export(const InputFile& file);

}  // namespace quantscope
