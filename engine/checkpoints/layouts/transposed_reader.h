// Reads a stored matrix column by column, as GPTQ's and AWQ's weights need.
#pragma once

#include "engine/io/stored_tensor.h"

namespace quantscope {

// `stored` reads a row-major matrix of 4-byte items, and the result reads its transpose. One column alone
// would take a read for every row, so a band of up to 8 MB of columns is read at once, and kept while threads
// use it. If several matrices lie one after the other, each is transposed.
RangeReader transposed_reader(RangeReader stored, Count rows, Count columns);

}  // namespace quantscope
