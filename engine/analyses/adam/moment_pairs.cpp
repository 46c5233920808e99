#include "engine/analyses/adam/moment_pairs.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "engine/checkpoints/layouts/optimizer/state_names.h"
#include "engine/checkpoints/tensor_names.h"
#include "engine/core/error.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

// The optimizer's tensors for one parameter, by field.
using MomentEntry = std::map<std::string, std::size_t, std::less<>>;

std::optional<std::size_t> field_of(const MomentEntry& entry, std::string_view field) {
  const auto found = entry.find(field);
  return found != entry.end() && !field.empty() ? std::optional(found->second) : std::nullopt;
}

}  // namespace

std::vector<MomentPair> find_moment_pairs(const Catalog& catalog, const Rules& rules) {
  NaturalMap<MomentEntry> entries;
  bool is_adafactor = false;
  for (std::size_t i = 0; i < catalog.tensors.size(); ++i) {
    const TensorInfo& tensor = catalog.tensors[i];
    if (tensor.kind() != TensorKind::optimizer) continue;
    const StateName name = split_state_name(tensor.name);
    entries[name.entry][name.field] = i;
    is_adafactor = is_adafactor || tensor.stored_type == kFactoredType || name.field == "RMS";
  }
  std::vector<MomentPair> pairs;
  for (const auto& [shared, entry] : entries) {
    for (const MomentFields& fields : kMomentFields) {
      const std::optional<std::size_t> m = field_of(entry, fields.m);
      const std::optional<std::size_t> v = field_of(entry, fields.v);
      // bitsandbytes' optimizers with one state, such as Lion, keep no second moment.
      if (!v && (!m || fields.m == "state1")) continue;
      const TensorInfo& tensor = catalog.tensors[m ? *m : *v];
      const std::string start = tensor.name.substr(0, tensor.name.rfind('.') + 1);
      const std::string partner = start + std::string(m ? fields.v : fields.m);
      const std::string name = !tensor.owner.empty() ? tensor.owner
                               : shared.empty()      ? std::string(fields.m)
                                                     : shared;
      const auto names_it = [&, own = shared](const std::string& glob) {
        return glob_matches(glob, name) || glob_matches(glob, own) || glob_matches(glob, tensor.name) ||
               glob_matches(glob, partner);
      };
      if (std::ranges::any_of(rules.exclude, names_it) ||
          (!rules.include.empty() && std::ranges::none_of(rules.include, names_it)))
        continue;
      if (!v || (!m && !fields.m.empty() && !is_adafactor))
        throw Error(fmt::format("{}: '{}' has no partner '{}'; exclude it to go on without it", catalog.label,
                                tensor.name, partner));
      if (const TensorInfo& other = catalog.tensors[*v]; other.shape != tensor.shape && other.has_values()) {
        throw Error(fmt::format("{}: '{}' has shape {}, but its partner '{}' has {}", catalog.label,
                                tensor.name, shape_text(tensor.shape), partner, shape_text(other.shape)));
      }
      pairs.push_back({name, m, *v});
    }
  }
  return pairs;
}

}  // namespace quantscope
