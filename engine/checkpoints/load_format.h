#pragma once

#include "engine/formats/format.h"

namespace quantscope {

// Like parse_format(), but a codebook may take its levels from `file=PATH`.
Format load_format(const std::string& spec);
std::vector<Format> load_formats(const std::vector<std::string>& specs);

// Reads the only tensor of any file that opens, and returns it as the value of a `levels` option. If `files`
// is not null, it receives the paths that were read.
std::string read_levels(const std::string& path, std::vector<std::filesystem::path>* files = nullptr);
// Returns the files that these specs read levels from. Words that are not formats, such as f32, are skipped.
std::vector<std::filesystem::path> codebook_files(const std::vector<std::string>& specs);

}  // namespace quantscope
