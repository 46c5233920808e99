#pragma once

#include <cstdint>

#include "engine/io/input_file.h"

namespace quantscope {

enum class FileKind : std::uint8_t { safetensors, npy, zip, legacy_torch, gguf, json, text };

inline constexpr const char* kKindsThatOpen =
    "what opens is safetensors, NumPy, PyTorch, GGUF and tables of numbers in text";

// Told from the first bytes. Throws, saying what the file is instead and what to do, when it is none of
// these.
FileKind detect_kind(const InputFile& file);

}  // namespace quantscope
