// NumPy's .npy files, and .npz archives of them.
#pragma once

#include <span>

#include "engine/io/output_file.h"
#include "engine/io/zip_archive.h"

namespace quantscope {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

// Its one tensor is named after the file's stem.
Shard read_npy(const SharedFile& file);
Shard read_npz(const SharedFile& file, const ZipArchive& archive);

void save_npy(std::span<const float> values, const Shape& shape, const std::filesystem::path& target,
              const Paths& inputs);

}  // namespace quantscope
