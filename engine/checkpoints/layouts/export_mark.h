// Tells our own exports, which a later export may replace, from all other checkpoints.
#pragma once

#include <string>
#include <string_view>

#include "engine/io/input_file.h"

namespace quantscope {

// The first entry of a GGUF export's metadata is this key and type, followed by the file's size in 8 bytes.
// The size tells the export from a file that llama-quantize has made of it, which has the same entry.
inline constexpr std::string_view kGgufExportMark{"\x11\0\0\0\0\0\0\0quantscope.export\x0a\0\0\0", 29};
inline constexpr Count kGgufFirstEntry = 24;  // Its offset in the file.

bool is_export(const InputFile& file);

}  // namespace quantscope
