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

inline constexpr const char* kWorkspaceKey = "quantscope_workspace";
inline constexpr const char* kWorkspaceSuffix = ".quantscope";

// By its key or, as it may be damaged, its name.
bool is_workspace_file(const std::filesystem::path& path);

}  // namespace quantscope
