// Rules that say which tensors are analysed, and along which axis.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace quantscope {

struct AxisRule {
  std::string pattern;
  int axis = 0;  // negative counts from the last

  // From `GLOB=N`.
  static AxisRule parse(std::string_view text);
  [[nodiscard]] std::string text() const;
  bool operator==(const AxisRule&) const = default;
};

struct Rules {
  std::vector<std::string> include;
  std::vector<std::string> exclude;
  std::vector<std::string> keep;
  std::vector<AxisRule> axes;  // the last match wins
  bool use_presets = true;

  bool operator==(const Rules&) const = default;
};

// The rules that a kind of model brings with it.
struct Preset {
  std::string model_type;
  std::vector<std::string> exclude;
  std::vector<AxisRule> axes;

  [[nodiscard]] bool empty() const { return exclude.empty() && axes.empty(); }
  [[nodiscard]] std::string description() const;
};

}  // namespace quantscope
