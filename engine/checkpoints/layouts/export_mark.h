// Tells our own exports, which a later export may replace, from all other checkpoints.
#pragma once

#include <string>
#include "engine/io/input_file.h"

namespace quantscope {

// A safetensors export has kExportMark in its metadata.
bool is_export(const InputFile& file);
// A GGUF export lacks general.file_type, which llama.cpp's converter and llama-quantize always write, and is
// no imatrix.
bool is_gguf_export(const InputFile& file);

}  // namespace quantscope
