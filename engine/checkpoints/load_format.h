#pragma once

#include "engine/formats/format.h"

namespace quantscope {

// As parse_format, but a codebook may take its levels from `file=PATH`.
Format load_format(const std::string& spec);
std::vector<Format> load_formats(const std::vector<std::string>& specs);

// The one tensor of any kind of file, as the value of a `levels` option.
std::string read_levels(const std::string& path, std::vector<std::filesystem::path>* files = nullptr);

}  // namespace quantscope
