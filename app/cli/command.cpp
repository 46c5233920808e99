#include "app/cli/command.h"

#include <fmt/core.h>

#include "engine/core/text.h"

namespace quantscope::cli {

std::vector<std::string> Arguments::all(const std::string& name, std::vector<std::string> fallback) const {
  if (has(name)) return given_.at(name);
  return fallback;
}

std::string Arguments::text(const std::string& name, const std::string& fallback) const {
  return all(name, {fallback}).back();
}

std::optional<Count> Arguments::count(const std::string& name, Count least, Count most) const {
  return has(name) ? std::optional(counts(name, least, most).back()) : std::nullopt;
}

std::vector<Count> Arguments::counts(const std::string& name, Count least, Count most) const {
  std::vector<Count> values;
  for (const std::string& typed : all(name)) {
    const std::optional<Count> value = parse_count(typed);
    if (!value || *value < least || *value > most) {
      const std::string range =
          least == 0 && most == INT64_MAX ? "" : fmt::format(" from {} to {}", least, most);
      throw UsageError(fmt::format("{} must be a whole number{}, not '{}'", name, range, typed));
    }
    values.push_back(*value);
  }
  return values;
}

std::optional<double> Arguments::number(const std::string& name) const {
  return has(name) ? std::optional(numbers(name).back()) : std::nullopt;
}

std::vector<double> Arguments::numbers(const std::string& name) const {
  std::vector<double> values;
  for (const std::string& typed : all(name)) {
    const std::optional<double> value = parse_finite(typed);
    if (!value)
      throw UsageError(fmt::format("{} must be a finite number such as 0.5, not '{}'", name, typed));
    values.push_back(*value);
  }
  return values;
}

void Arguments::refuse_together(const std::string& name, const std::vector<std::string>& others) const {
  for (const std::string& other : others) {
    if (has(name) && has(other)) throw UsageError(fmt::format("{} and {} do not go together", name, other));
  }
}

std::vector<Parameter> Command::all_parameters() const {
  std::vector<Parameter> all;
  for (const auto& group : parameters) all.insert(all.end(), group.begin(), group.end());
  return all;
}

}  // namespace quantscope::cli
