#include "engine/core/rules.h"

#include <fmt/core.h>

#include "engine/core/error.h"
#include "engine/core/text.h"

namespace quantscope {

AxisRule AxisRule::parse(std::string_view text) {
  constexpr Count kLargestAxis = 64;
  const std::size_t equals = text.rfind('=');
  if (equals != std::string_view::npos) {
    const std::string_view pattern = trim(text.substr(0, equals));
    std::string_view number = trim(text.substr(equals + 1));
    const bool negative = number.starts_with('-');
    if (negative) number.remove_prefix(1);
    if (const auto axis = parse_count(number); axis && *axis <= kLargestAxis && !pattern.empty()) {
      return {std::string(pattern), static_cast<int>(*axis) * (negative ? -1 : 1)};
    }
  }
  throw Error(fmt::format("axis rule '{}': expected GLOB=N, such as *.c_fc.weight=1", text));
}

std::string AxisRule::text() const {
  return fmt::format("{}={}", pattern, axis);
}

std::string Preset::description() const {
  std::vector<std::string> rules;
  rules.reserve(axes.size());
  for (const AxisRule& rule : axes) rules.push_back(rule.text());
  std::vector<std::string> parts;
  if (!axes.empty()) parts.push_back("output axis " + join(rules, " "));
  if (!exclude.empty()) parts.push_back("exclude " + join(exclude, " "));
  return fmt::format("{} preset: {}", model_type, join(parts, "; "));
}

}  // namespace quantscope
