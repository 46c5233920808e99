// NumPy's .npy files, and .npz archives of them.
#pragma once

#include <span>

#include "engine/io/output_file.h"
#include "engine/io/zip_archive.h"

namespace quantscope {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

// Looks up a code such as <f4, whose byte order it ignores. The type's size is 0 if it is unknown.
StoredType numpy_type(std::string_view code);

// Returns one tensor, named after the file's stem. Throws for an array of Python objects.
Shard read_npy(const SharedFile& file);
// Returns a tensor for each .npy entry. Arrays of Python objects are skipped, with a note.
Shard read_npz(const SharedFile& file, const ZipArchive& archive);

// Writes float32 values in row-major order. Throws if the target cannot be written or is one of the inputs.
void save_npy(std::span<const float> values, const Shape& shape, const std::filesystem::path& target,
              const Paths& inputs);
// Returns whether the file could be an earlier output of save_npy(), which is all that it replaces.
bool is_saved_npy(const InputFile& file);

}  // namespace quantscope
