#pragma once

#include "engine/core/error.h"

namespace quantscope {

// A row of a text table does not fit the layout that was inferred or given, so other text options may help.
class TextLayoutError : public Error {
 public:
  using Error::Error;
};

}  // namespace quantscope
