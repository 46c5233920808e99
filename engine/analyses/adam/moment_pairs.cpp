#include "engine/analyses/adam/moment_pairs.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "engine/core/error.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

constexpr std::string_view kFirstMoment = "exp_avg";
constexpr std::string_view kSecondMoment = "exp_avg_sq";

// Returns the name up to and including its last dot.
std::string owner_of(const std::string& name) {
  return name.substr(0, name.rfind('.') + 1);
}

std::string_view last_part_of(const std::string& name) {
  return std::string_view(name).substr(name.rfind('.') + 1);
}

}  // namespace

std::vector<MomentPair> find_moment_pairs(const Catalog& catalog, const Rules& rules) {
  std::map<std::string_view, std::size_t> indices;
  for (std::size_t i = 0; i < catalog.tensors.size(); ++i) indices[catalog.tensors[i].name] = i;
  std::vector<MomentPair> pairs;
  for (std::size_t i = 0; i < catalog.tensors.size(); ++i) {
    const TensorInfo& tensor = catalog.tensors[i];
    const bool is_first = last_part_of(tensor.name) == kFirstMoment;
    if (!is_first && last_part_of(tensor.name) != kSecondMoment) continue;
    const std::string owner = owner_of(tensor.name);
    const std::string name = owner.empty() ? std::string(kFirstMoment) : owner.substr(0, owner.size() - 1);
    const std::string partner_name = owner + std::string(is_first ? kSecondMoment : kFirstMoment);
    const auto names_it = [&](const std::string& glob) {
      return glob_matches(glob, name) || glob_matches(glob, tensor.name) || glob_matches(glob, partner_name);
    };
    if (std::ranges::any_of(rules.exclude, names_it) ||
        (!rules.include.empty() && std::ranges::none_of(rules.include, names_it)))
      continue;
    const auto partner = indices.find(partner_name);
    if (partner == indices.end())
      throw Error(fmt::format("{}: '{}' has no partner '{}'; exclude it to go on without it", catalog.label,
                              tensor.name, partner_name));
    if (const Shape& shape = catalog.tensors[partner->second].shape; shape != tensor.shape) {
      throw Error(fmt::format("{}: '{}' has shape {}, but its partner '{}' has {}", catalog.label,
                              tensor.name, shape_text(tensor.shape), partner_name, shape_text(shape)));
    }
    if (is_first) pairs.push_back({name, i, partner->second});
  }
  return pairs;
}

std::vector<bool> mark_optimizer_state(const Catalog& catalog) {
  const auto is_moment = [](const TensorInfo& tensor) {
    const std::string_view part = last_part_of(tensor.name);
    return part == kFirstMoment || part == kSecondMoment || part == "max_exp_avg_sq" ||
           part == "momentum_buffer" || part == "square_avg" || part == "exp_avg_sq_row" ||
           part == "exp_avg_sq_col" || part == "exp_inf";
  };
  std::set<std::string> owners;
  for (const TensorInfo& tensor : catalog.tensors) {
    if (is_moment(tensor)) owners.insert(owner_of(tensor.name));
  }
  std::vector<bool> marks;
  marks.reserve(catalog.tensors.size());
  for (const TensorInfo& tensor : catalog.tensors)
    marks.push_back(is_moment(tensor) ||
                    (last_part_of(tensor.name) == "step" && owners.contains(owner_of(tensor.name))));
  return marks;
}

}  // namespace quantscope
