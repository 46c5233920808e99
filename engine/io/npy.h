// NumPy's .npy files.
#pragma once

#include <span>

#include "engine/io/output_file.h"
#include "engine/io/safetensors_header.h"

namespace quantscope {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

// Its one tensor, named after the file's stem.
StoredTensor read_npy_header(const InputFile& file);

void save_npy(std::span<const float> values, const Shape& shape, const std::filesystem::path& target,
              const Paths& inputs);

}  // namespace quantscope
