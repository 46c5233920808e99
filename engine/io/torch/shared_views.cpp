#include "engine/io/torch/shared_views.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "engine/core/text.h"

namespace quantscope {
namespace {

bool names_input_embedding(const std::string& name) {
  const auto has = [&](const char* part) { return name.find(part) != std::string::npos; };
  return std::ranges::any_of(std::array{"emb", "wte", "shared"}, has) &&
         std::ranges::none_of(std::array{"embed_out", "output_emb", "unembed", "head"}, has);
}

}  // namespace

void mark_tied_copies(Shard& shard, const std::vector<TorchTensors::View>& views) {
  const auto takes_part = [&](std::size_t i) {
    return !views[i].empty() && shard.tensors[i].info.is_parameter();
  };
  std::map<TorchTensors::View, const TensorInfo*> owners;
  for (std::size_t i = 0; i < views.size(); ++i) {
    if (!takes_part(i)) continue;
    const TensorInfo& info = shard.tensors[i].info;
    const TensorInfo*& owner = owners[views[i]];
    if (owner == nullptr || (names_input_embedding(info.name) && !names_input_embedding(owner->name)))
      owner = &info;
  }
  for (std::size_t i = 0; i < views.size(); ++i) {
    TensorInfo& info = shard.tensors[i].info;
    if (takes_part(i) && owners[views[i]] != &info) mark_as_tied_copy(info, owners[views[i]]->name);
  }
  // A view begins with its storage, its offset and its number of values.
  std::set<TorchTensors::View> places;
  for (const auto& [view, owner] : owners)
    places.emplace(view.begin(), owner->has_values() && view.size() > 3 ? view.begin() + 3 : view.end());
  if (const Count repeats = owners.size() - places.size(); repeats > 0)
    shard.notes.emplace_back(
        counted(repeats, "tensor") + (repeats == 1 ? " has" : " have") +
        " the same storage as another in a different arrangement, and totals count both.");
}

}  // namespace quantscope
