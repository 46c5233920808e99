// What becomes of each tensor of one model.
#pragma once

#include <memory>

#include "engine/formats/format.h"

namespace quantscope {

inline constexpr const char* kKeepWord = "keep";
inline constexpr const char* kIgnoreWord = "ignore";

struct Treatment {
  std::shared_ptr<const Format> format;  // without one, it stays as it is
  int axis = 0;
  bool is_ignored = false;  // then it counts in no total

  // The format's spec, keep or ignore.
  [[nodiscard]] std::string text() const {
    return format ? format->spec : is_ignored ? kIgnoreWord : kKeepWord;
  }
};

// One for each tensor of a catalog, in its order.
using Assignment = std::vector<Treatment>;

}  // namespace quantscope
