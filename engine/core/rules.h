// Rules that say which tensors are analysed, and along which axis.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace quantscope {

// Sets the output axis of the tensors whose names match a glob.
struct AxisRule {
  std::string pattern;
  int axis = 0;  // a negative axis counts back from the last

  // Parses `GLOB=N`, and throws on anything else.
  static AxisRule parse(std::string_view text);
  [[nodiscard]] std::string text() const;
  bool operator==(const AxisRule&) const = default;
};

// The user's selection of tensors. The strings are globs over tensor names.
struct Rules {
  std::vector<std::string> include;
  std::vector<std::string> exclude;
  std::vector<std::string> keep;
  std::vector<AxisRule> axes;  // the last match wins
  bool use_presets = true;

  bool operator==(const Rules&) const = default;
};

// The default rules for one type of model.
struct Preset {
  std::string model_type;
  std::vector<std::string> exclude;
  std::vector<AxisRule> axes;

  [[nodiscard]] bool empty() const { return exclude.empty() && axes.empty(); }
  [[nodiscard]] std::string description() const;
};

}  // namespace quantscope
