// The handwritten digits that are compiled into the program.
#pragma once

#include <span>
#include <vector>

#include "engine/core/count.h"

namespace quantscope {

inline constexpr const char* kDigitsCredit =
    "Data: Optical Recognition of Handwritten Digits, by E. Alpaydin and C. Kaynak (1998), UCI Machine "
    "Learning "
    "Repository, CC BY 4.0.";

struct DigitImages {
  static constexpr Count kPixels = 64;

  std::vector<float> pixels;  // from 0 to 1, stored image by image
  std::vector<int> labels;

  [[nodiscard]] Count size() const { return labels.size(); }
  // Appends a copy of one image of `from`.
  void add(const DigitImages& from, Count image);
};

struct Digits {
  DigitImages training;
  DigitImages test;  // every fifth image of the data set, starting with the first
};

// Returns the data set, which is parsed on first use.
const Digits& digits();

}  // namespace quantscope
