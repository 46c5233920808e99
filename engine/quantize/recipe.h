// A recipe says how each tensor of one model is quantized. A plan produces one, and an export applies it.
#pragma once

#include <memory>

#include "engine/formats/format.h"

namespace quantscope {

// These words stand in the place of a format's spec in tables and plan files.
inline constexpr const char* kKeepWord = "keep";
inline constexpr const char* kIgnoreWord = "ignore";

// What is done to one tensor.
struct Treatment {
  std::shared_ptr<const Format> format;  // null if the tensor is left as it is
  int axis = 0;                          // the axis whose index numbers the rows; see TensorView
  bool is_ignored = false;               // whether a tensor that is left as it is stays out of all totals

  // Returns the format's spec, "keep" or "ignore".
  [[nodiscard]] std::string text() const {
    return format ? format->spec : is_ignored ? kIgnoreWord : kKeepWord;
  }
};

struct Recipe {
  std::vector<Treatment> weights;  // one for each tensor of the model's catalog, in the same order
  std::string mixture;             // the name of the mixture of llama.cpp that it is, if it is one

  // A recipe without weights leaves every tensor as it is.
  [[nodiscard]] Treatment treatment_of(std::size_t tensor) const {
    return weights.empty() ? Treatment() : weights[tensor];
  }
};

}  // namespace quantscope
