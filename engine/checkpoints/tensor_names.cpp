#include "engine/checkpoints/tensor_names.h"

#include <algorithm>

#include "engine/core/text.h"

namespace quantscope {

NameParts split_name(const std::string& name) {
  std::vector<std::string> parts = split(name, '.');
  const auto number =
      std::find_if(parts.begin(), parts.end(), [](const auto& p) { return parse_count(p).has_value(); });
  const auto role_begin = number == parts.end() ? parts.begin() : number + 1;
  const bool drops_suffix = parts.end() - role_begin > 1 && parts.back() == "weight";
  const std::string role = join({role_begin, parts.end() - (drops_suffix ? 1 : 0)}, ".");
  return {join({parts.begin(), role_begin}, "."), role.empty() ? "(whole)" : role};
}

std::optional<Count> expert_in_name(const std::string& name) {
  const std::vector<std::string> parts = split(name, '.');
  const auto experts = std::ranges::find(parts, "experts");
  return parts.end() - experts > 1 ? parse_count(experts[1]) : std::nullopt;
}

}  // namespace quantscope
