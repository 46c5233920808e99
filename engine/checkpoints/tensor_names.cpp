#include "engine/checkpoints/tensor_names.h"

#include <algorithm>

#include <array>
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

bool is_token_embedding(const std::string& name) {
  constexpr std::array kEndings = {"embed_tokens.weight",    "wte.weight",
                                   "word_embeddings.weight", "shared.weight",
                                   "tok_embeddings.weight",  "token_embd.weight"};
  return std::ranges::any_of(kEndings, [&](const char* ending) { return name.ends_with(ending); });
}

bool is_output_head(const std::string& name) {
  constexpr std::array kEndings = {"lm_head.weight", "predictions.decoder.weight", "lm_head.decoder.weight"};
  return name == "output.weight" ||
         std::ranges::any_of(kEndings, [&](const char* ending) { return name.ends_with(ending); });
}

std::optional<Count> expert_in_name(const std::string& name) {
  const std::vector<std::string> parts = split(name, '.');
  const auto experts = std::ranges::find(parts, "experts");
  return parts.end() - experts > 1 ? parse_count(experts[1]) : std::nullopt;
}

}  // namespace quantscope
