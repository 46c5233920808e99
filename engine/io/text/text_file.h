#pragma once

#include "engine/core/spec.h"
#include "engine/io/stored_tensor.h"

namespace quantscope {

// A table of numbers as one tensor, named after the file's stem. It is parsed once, now, into a spool.
// `options` are those of text_options(), or empty.
Shard read_text_table(const SharedFile& file, OptionValues options);

}  // namespace quantscope
