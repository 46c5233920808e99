#pragma once

#include <memory>

#include "engine/core/count.h"

namespace quantscope {

// A buffer that is not cleared first, for a caller that fills all of it.
template <class T>
using Scratch = std::unique_ptr<T[]>;  // NOLINT(modernize-avoid-c-arrays)

template <class T>
Scratch<T> scratch(Count size) {
  return Scratch<T>(new T[size]);
}

}  // namespace quantscope
