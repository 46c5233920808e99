// One tensor's values into their place in a file, in row-major order, a part at a time.
#pragma once

#include "engine/backends/execution.h"
#include "engine/formats/format.h"
#include "engine/io/output_file.h"

namespace quantscope {

struct TensorPlace {
  OutputFile* file;
  Count offset;
  DType dtype;  // of floats
};

struct WrittenOddities {
  Count nonfinite = 0;  // that the format could not hold, and are written as they were
  Count saturated = 0;  // that are too large for the type
};

// Restored from the format, if there is one.
WrittenOddities write_floats(const TensorView& view, const Format* format, const TensorPlace& place,
                             Execution& execution);
// Bit for bit, whatever the type.
void copy_values(const TensorSource& source, std::size_t tensor, const TensorPlace& place,
                 Execution& execution);

}  // namespace quantscope
