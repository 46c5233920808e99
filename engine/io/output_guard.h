// Decides whether writing a file would destroy or hide something that the user needs.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "engine/io/input_file.h"

namespace quantscope {

using Paths = std::vector<std::filesystem::path>;

// Recognises an existing file as an earlier output of the kind that is about to be written.
using EarlierOutputTest = bool (*)(const InputFile& file);
// The test for a caller that has examined the existing file itself.
inline bool any_file(const InputFile& /*file*/) {
  return true;
}

// Returns why the regular file `target` must not be written, or an empty string if it may be.
//
// An existing file may be replaced if `is_earlier`, which may be null, accepts it, or if it is a picture or
// ordinary text. A new file must not change which weights a model's folder opens. A folder among `inputs` is
// a source, whose files nothing may join either.
std::string harm_of_writing(const std::filesystem::path& target, const Paths& inputs,
                            EarlierOutputTest is_earlier);

}  // namespace quantscope
