// Reads a file of prose or code, as a model is given it.
#pragma once

#include "engine/io/input_file.h"

namespace quantscope {

// Returns the number of bytes before the first that is not part of a whole UTF-8 character.
std::size_t valid_utf8_length(std::string_view text);

// Returns the text in the file's first `most_bytes` as UTF-8, without a byte order mark. Line ends stay as
// they are. Throws unless the file is UTF-8 or UTF-16.
std::string read_plain_text(const InputFile& file, Count most_bytes);

}  // namespace quantscope
