// Specs, `name[:option=value]...`, and the descriptions of their options that menus and help are built from.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace quantscope {

// Describes one option of a spec.
struct OptionInfo {
  // The numbers that it accepts. With `any`, every text passes here, and the code that uses it must check it.
  enum class Number : std::uint8_t { none, whole, real, any };

  std::string key;
  std::string label;
  std::string fallback;            // the value when the option is not given
  std::vector<std::string> words;  // the values allowed besides numbers
  Number number = Number::none;
  std::string help;
  std::string pattern;  // if not empty, the synopsis shows this in place of the allowed values
};

using OptionValues = std::map<std::string, std::string>;

// Parses `option=value` parts, and fills in the fallbacks of the other known options. Throws an error that
// begins with `subject` if an option is unknown, repeated or has a value that is not allowed.
OptionValues parse_options(const std::vector<std::string>& parts, const std::vector<OptionInfo>& known,
                           const std::string& subject);

// Returns the spec with these values, leaving out those that equal their fallback.
std::string compose_spec(std::string_view name, const OptionValues& values,
                         const std::vector<OptionInfo>& known);

// Returns a summary of the options, such as "block=N|row round=even|away".
std::string options_synopsis(const std::vector<OptionInfo>& known);

}  // namespace quantscope
