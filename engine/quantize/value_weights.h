// The weights that importance gives to the errors of one tensor.
#pragma once

#include <vector>

namespace quantscope {

// A value's weight is that of its row times that of its column.
struct ValueWeights {
  std::vector<float> rows;
  std::vector<float> columns;
};

struct ViewWeights {
  ValueWeights error;              // for the weighted SQNR
  ValueWeights cost;               // for the cost that a plan minimises
  bool rows_feed_softmax = false;  // if so, an error that all rows share has almost no cost
};

}  // namespace quantscope
