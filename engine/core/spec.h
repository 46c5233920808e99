// Specs, `name[:option=value]...`, and the descriptions of their options that menus and help are built from.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace quantscope {

struct OptionInfo {
  // With `any`, the words are suggestions, and whoever uses the value checks it.
  enum class Number : std::uint8_t { none, whole, real, any };

  std::string key;
  std::string label;
  std::string fallback;            // the value when the option is not given
  std::vector<std::string> words;  // the values allowed besides numbers
  Number number = Number::none;
  std::string help;
  std::string pattern;  // of any value, for the synopsis
};

using OptionValues = std::map<std::string, std::string>;

// The value of every known option, from `option=value` parts. Errors begin with `subject`.
OptionValues parse_options(const std::vector<std::string>& parts, const std::vector<OptionInfo>& known,
                           const std::string& subject);

// The spec with these values, leaving out those that equal their fallback.
std::string compose_spec(std::string_view name, const OptionValues& values,
                         const std::vector<OptionInfo>& known);

// "block=N|row round=even|away"
std::string options_synopsis(const std::vector<OptionInfo>& known);

}  // namespace quantscope
