// Finds an entry's bytes in a zip file, which libzip has no call for. The records are those of PKWARE's
// APPNOTE.TXT.
#pragma once

#include "engine/io/stored_tensor.h"

namespace quantscope {

// Returns the bytes of the central directory, or an empty range if there is none. Throws if it is larger than
// limits::kHeaderBytes.
Range find_zip_directory(const InputFile& file);

// Returns the offset of each entry's local header, in the directory's order.
std::vector<Count> zip_header_offsets(const SharedFile& file, Range directory);

// Returns the offset of the data after a local header. Throws unless the file holds `bytes` bytes from there.
Count zip_data_offset(const InputFile& file, Count header_offset, Count bytes);

}  // namespace quantscope
