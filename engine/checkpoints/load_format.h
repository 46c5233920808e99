#pragma once

#include "engine/formats/format.h"

namespace quantscope {

// Like parse_format(), but a codebook may take its levels from `file=PATH`.
Format load_format(const std::string& spec);
std::vector<Format> load_formats(const std::vector<std::string>& specs);

struct FileLevels {
  std::string levels;  // The value of a `levels` option.
  std::vector<std::filesystem::path> files;
  std::string note;  // For text, how many levels were found and what was left out.
};

// Reads the only tensor of any file that opens. The path may have text options, as a source's may.
FileLevels read_levels(const std::string& path);
// Loads the specs that read their levels from files. Words that are not formats, such as f32, are skipped.
std::vector<Format> formats_from_files(const std::vector<std::string>& specs);

}  // namespace quantscope
