#pragma once

#include "engine/core/spec.h"
#include "engine/io/stored_tensor.h"

namespace quantscope {

// Reads a table of numbers as one tensor, named after the file's stem. The whole file is parsed now, into a
// Spool. `options` are those of text_options(), and may be empty. Throws TextLayoutError if a row does not
// fit.
Shard read_text_table(const SharedFile& file, OptionValues options);

}  // namespace quantscope
