#include "engine/core/quantities.h"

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

struct Quantity {
  const char* name;
  const char* examples;
  std::vector<std::pair<std::string_view, double>> units;  // "b" must come after "kb", which it ends
  bool rounds_down = false;
};

Count parse_quantity(std::string_view text, const Quantity& quantity) {
  const auto fail = [&](const std::string& cause) {
    return Error(fmt::format("the {} '{}' {}", quantity.name, text, cause));
  };
  std::string number = lower_case(trim(text));
  double unit = 1;
  for (const auto& [suffix, value] : quantity.units) {
    if (!number.ends_with(suffix)) continue;
    unit = value;
    number = trim(number.substr(0, number.size() - suffix.size()));
    break;
  }
  if (thousands_groups(number, unit == 1 ? '.' : ',') == 1)
    throw fail("could be read in two ways; leave out the separator");
  for (const char separator : {',', '_', ' ', '\'', '.'}) {
    if (thousands_groups(number, separator) > (separator == '.' ? 1U : 0U)) std::erase(number, separator);
  }
  std::ranges::replace(number, ',', '.');
  const std::optional<double> value = parse_finite(number);
  if (!value) throw fail(std::string("is not a number such as ") + quantity.examples);
  const double count = *value * unit;
  if (count > static_cast<double>(kMaxElements)) throw fail("is above the limit of 2^56");
  const bool is_whole = std::abs(count - std::round(count)) <= 1e-15 * count;
  if (count < 1 || (!is_whole && (unit == 1 || !quantity.rounds_down)))
    throw fail("is not a whole number above zero");
  const auto rounded = static_cast<Count>(is_whole ? std::round(count) : count);
  return unit == 1 ? parse_count(number).value_or(rounded) : rounded;
}

}  // namespace

std::string parameters_text(Count count) {
  std::string text = short_count(count);
  std::ranges::replace(text, 'G', 'B');
  return text;
}

Count parse_parameter_count(std::string_view text) {
  return parse_quantity(text, {"parameter count",
                               "7B, 350M or 50000",
                               {{"k", 1e3}, {"m", 1e6}, {"b", 1e9}, {"g", 1e9}, {"t", 1e12}}});
}

Count parse_byte_size(std::string_view text) {
  static const Quantity size{"size",
                             "70MB, 4GiB or 70000000",
                             {{"kib", 0x1p10},
                              {"mib", 0x1p20},
                              {"gib", 0x1p30},
                              {"tib", 0x1p40},
                              {"kb", 1e3},
                              {"mb", 1e6},
                              {"gb", 1e9},
                              {"tb", 1e12},
                              {"k", 1e3},
                              {"m", 1e6},
                              {"g", 1e9},
                              {"t", 1e12},
                              {"bytes", 1},
                              {"b", 1}},
                             true};
  return parse_quantity(text, size);
}

}  // namespace quantscope
