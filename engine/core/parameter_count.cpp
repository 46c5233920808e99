#include "engine/core/parameter_count.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/core/error.h"
#include "engine/core/tensor_info.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

// How many groups of three digits follow the first, or 0 where the separator does not group digits.
std::size_t thousands_groups(const std::string& number, char separator) {
  const std::vector<std::string> groups = split(number, separator);
  const auto is_digits = [](const std::string& group) {
    return group.find_first_not_of("0123456789") == std::string::npos;
  };
  const bool is_grouped = groups.size() > 1 && std::ranges::all_of(groups, is_digits) && !groups[0].empty() &&
                          groups[0].size() <= 3 && groups[0][0] != '0' &&
                          std::all_of(groups.begin() + 1, groups.end(),
                                      [](const std::string& group) { return group.size() == 3; });
  return is_grouped ? groups.size() - 1 : 0;
}

}  // namespace

std::string parameters_text(Count count) {
  std::string text = short_count(count);
  std::ranges::replace(text, 'G', 'B');
  return text;
}

Count parse_parameter_count(std::string_view text) {
  const auto fail = [&](const char* cause) {
    return Error(fmt::format("the parameter count '{}' {}", text, cause));
  };
  std::string number = lower_case(trim(text));
  double unit = 1;
  for (const auto& [suffix, value] : {std::pair('k', 1e3), {'m', 1e6}, {'b', 1e9}, {'g', 1e9}, {'t', 1e12}}) {
    if (unit != 1 || !number.ends_with(suffix)) continue;
    unit = value;
    number = trim(number.substr(0, number.size() - 1));
  }
  if (thousands_groups(number, unit == 1 ? '.' : ',') == 1)
    throw fail("could be read in two ways; leave out the separator");
  for (const char separator : {',', '_', ' ', '\'', '.'}) {
    if (thousands_groups(number, separator) > (separator == '.' ? 1U : 0U)) std::erase(number, separator);
  }
  std::ranges::replace(number, ',', '.');
  const std::optional<double> value = parse_finite(number);
  if (!value) throw fail("is not a number such as 7B, 350M or 50000");
  const double count = *value * unit;
  if (count > static_cast<double>(kMaxElements)) throw fail("is above the limit of 2^56");
  if (count < 1 || std::abs(count - std::round(count)) > 1e-15 * count)
    throw fail("is not a whole number above zero");
  return unit == 1 ? parse_count(number).value_or(std::llround(count)) : std::llround(count);
}

}  // namespace quantscope
