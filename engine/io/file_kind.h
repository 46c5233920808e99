#pragma once

#include <cstdint>

#include "engine/io/input_file.h"

namespace quantscope {

enum class FileKind : std::uint8_t { safetensors, npy, json };

// Told from the first bytes. Throws, saying what the file is instead, when it is none of these.
FileKind detect_kind(const InputFile& file);

}  // namespace quantscope
