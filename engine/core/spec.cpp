#include "engine/core/spec.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/core/error.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

bool allows(const OptionInfo& option, const std::string& value) {
  if (std::find(option.words.begin(), option.words.end(), value) != option.words.end()) return true;
  if (option.number == OptionInfo::Number::any) return true;
  if (option.number == OptionInfo::Number::whole) return parse_count(value).has_value();
  return option.number == OptionInfo::Number::real && parse_finite(value).has_value();
}

// Returns the option's words, leaving out numbers that are listed only as suggestions.
std::vector<std::string> words_of(const OptionInfo& option) {
  std::vector<std::string> words = option.words;
  if (option.number != OptionInfo::Number::none)
    std::erase_if(words, [](const std::string& word) { return parse_finite(word).has_value(); });
  return words;
}

std::string allowed_values(const OptionInfo& option) {
  std::vector<std::string> values = words_of(option);
  if (option.number == OptionInfo::Number::whole) values.insert(values.begin(), "a whole number");
  if (option.number == OptionInfo::Number::real) values.insert(values.begin(), "a number such as 0.5");
  return join_as_prose(values, "or");
}

}  // namespace

OptionValues parse_options(const std::vector<std::string>& parts, const std::vector<OptionInfo>& known,
                           const std::string& subject) {
  OptionValues values;
  for (const std::string& part : parts) {
    const std::size_t equals = part.find('=');
    const std::string key = lower_case(trim(part.substr(0, equals)));
    const auto option = std::find_if(known.begin(), known.end(), [&](const auto& o) { return o.key == key; });
    if (option == known.end()) {
      throw Error(fmt::format("{}: unknown option '{}'; it takes {}", subject, key,
                              known.empty() ? "no options" : options_synopsis(known)));
    }
    const std::string value = equals == std::string::npos ? "" : lower_case(trim(part.substr(equals + 1)));
    if (!allows(*option, value)) {
      throw Error(fmt::format("{}: {} must be {}, not '{}'", subject, key, allowed_values(*option), value));
    }
    if (!values.emplace(key, value).second) throw Error(fmt::format("{}: {} is given twice", subject, key));
  }
  for (const OptionInfo& option : known) values.emplace(option.key, option.fallback);
  return values;
}

std::string compose_spec(std::string_view name, const OptionValues& values,
                         const std::vector<OptionInfo>& known) {
  std::string spec(name);
  for (const OptionInfo& option : known) {
    const auto value = values.find(option.key);
    if (value != values.end() && value->second != option.fallback) {
      spec += fmt::format(":{}={}", option.key, value->second);
    }
  }
  return spec;
}

std::string options_synopsis(const std::vector<OptionInfo>& known) {
  std::vector<std::string> parts;
  for (const OptionInfo& option : known) {
    std::vector<std::string> values = words_of(option);
    if (option.number == OptionInfo::Number::whole) values.insert(values.begin(), "N");
    if (option.number == OptionInfo::Number::real) values.insert(values.begin(), "X");
    parts.push_back(option.key + "=" + (option.pattern.empty() ? join(values, "|") : option.pattern));
  }
  return join(parts, " ");
}

}  // namespace quantscope
