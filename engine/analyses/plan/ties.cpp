#include "engine/analyses/plan/ties.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <numeric>

#include "engine/checkpoints/tensor_names.h"
#include "engine/core/error.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

// Tensors with the same key are tied. An empty key ties nothing.
std::string tie_key(const std::string& tie, const TensorInfo& tensor) {
  const auto matches = [&](std::string_view glob) {
    return glob_matches(std::string(trim(glob)), tensor.name);
  };
  if (tie == kTieEmbeddings)
    return is_token_embedding(tensor.name) || is_output_head(tensor.name) ? shape_text(tensor.shape) : "";
  if (tie != kTieExperts) return matches(tie) || std::ranges::any_of(split(tie, ','), matches) ? tie : "";
  if (tensor.stack_index) return stack_name(tensor);
  if (!expert_in_name(tensor.name)) return {};
  std::vector<std::string> parts = split(tensor.name, '.');
  parts.erase(std::ranges::find(parts, "experts") + 1);
  return join(parts, ".");
}

}  // namespace

std::vector<std::vector<std::size_t>> tie_groups(const Catalog& catalog,
                                                 const std::vector<const TensorInfo*>& tensors,
                                                 const std::vector<std::string>& ties,
                                                 const std::vector<std::vector<std::size_t>>& fused,
                                                 Notices& notes) {
  std::vector<std::size_t> leaders(tensors.size());
  std::iota(leaders.begin(), leaders.end(), 0);
  const auto leader_of = [&](std::size_t i) {
    while (leaders[i] != i) i = leaders[i] = leaders[leaders[i]];
    return i;
  };
  const auto tie_by = [&](const auto& key_of) {
    std::map<std::string, std::size_t> firsts;
    bool ties_any = false;
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      const std::string key = key_of(*tensors[i]);
      if (key.empty() || firsts.emplace(key, i).second) continue;
      const std::size_t first = leader_of(firsts[key]);
      leaders[leader_of(i)] = first;
      ties_any = true;
    }
    return ties_any;
  };
  tie_by([](const TensorInfo& tensor) { return tensor.stack_index ? stack_name(tensor) : ""; });
  std::map<const TensorInfo*, std::string> fused_keys;
  for (const std::vector<std::size_t>& group : fused) {
    for (const std::size_t tensor : group)
      fused_keys[&catalog.tensors[tensor]] = std::to_string(group.front());
  }
  tie_by([&](const TensorInfo& tensor) { return fused_keys[&tensor]; });
  if (catalog.ties_embeddings && tie_by(std::bind_front(tie_key, kTieEmbeddings)))
    notes.emplace_back("The embeddings share a format, as the config ties them. Each stored copy counts.");
  for (const std::string& tie : ties) {
    if (tie.starts_with('@') && tie != kTieEmbeddings && tie != kTieExperts)
      throw Error(fmt::format("unknown tie '{}'; besides globs there are {} and {}", tie, kTieEmbeddings,
                              kTieExperts));
    if (!tie_by([&](const TensorInfo& tensor) { return tie_key(tie, tensor); }))
      notes.emplace_back(fmt::format("The tie '{}' joins no two matrices.", tie));
  }
  std::map<std::size_t, std::size_t> places;
  std::vector<std::vector<std::size_t>> groups;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const std::size_t place = places.emplace(leader_of(i), places.size()).first->second;
    groups.resize(places.size());
    groups[place].push_back(i);
  }
  return groups;
}

}  // namespace quantscope
