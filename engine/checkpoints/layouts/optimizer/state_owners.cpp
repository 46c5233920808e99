#include "engine/checkpoints/layouts/optimizer/state_owners.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "engine/checkpoints/layouts/optimizer/parameter_order.h"
#include "engine/checkpoints/layouts/optimizer/state_names.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

// The state of one parameter.
struct StateEntry {
  std::vector<StoredTensor*> tensors;
  std::string owner;

  [[nodiscard]] std::uint32_t group() const { return tensors[0]->parameter_group; }
  // A second moment has its parameter's shape. Failing that, the largest tensor is taken to have it.
  [[nodiscard]] const Shape& shape() const {
    const auto likeness = [](const StoredTensor* tensor) {
      const std::string field = split_state_name(tensor->info.name).field;
      return std::pair(std::ranges::count(kMomentFields, field, &MomentFields::v), tensor->info.elements);
    };
    return std::ranges::max(tensors, {}, likeness)->info.shape;
  }
};

// The entries of one optimizer, by their positions.
using NumberedEntries = std::map<Count, StateEntry*>;

// Leaves out the float buffers that state dicts commonly have, and moving averages of the weights.
bool may_be_trained(const TensorInfo& info) {
  if (!info.is_parameter()) return false;
  for (const char* ending : {"running_mean", "running_var", "inv_freq", "e_score_correction_bias"}) {
    if (info.name.ends_with(ending)) return false;
  }
  return std::ranges::count(split(lower_case(info.name.substr(0, info.name.find('.'))), '_'), "ema") == 0;
}

// The parameters of the model, in its own order as far as that is known.
class ModelParameters {
 public:
  explicit ModelParameters(const RawCheckpoint& checkpoint) : order_(checkpoint.config.model_type) {
    for (const StoredTensor& tensor : checkpoint.tensors) {
      if (!may_be_trained(tensor.info)) continue;
      all_.push_back(&tensor.info);
      is_in_order_ = is_in_order_ && tensor.file->path().extension() != ".safetensors";
    }
    if (!is_in_order_)
      std::ranges::sort(
          all_, [this](const TensorInfo* a, const TensorInfo* b) { return order_.less(a->name, b->name); });
    for (std::size_t i = 0; i < all_.size(); ++i) {
      by_shape_[all_[i]->shape].push_back(i);
      for (const std::string_view name : without_prefixes(all_[i]->name)) by_name_.emplace(name, i);
    }
  }

  // The state and the weights may lie under different keys, such as `optimizer` and `model`. Returns an empty
  // string unless exactly one parameter has the name and the shape.
  [[nodiscard]] std::string named(const std::string& key, const Shape& shape) const {
    for (const std::string_view name : without_prefixes(key)) {
      const auto [first, end] = by_name_.equal_range(name);
      if (first != end && std::next(first) == end && all_[first->second]->shape == shape &&
          (name == key || name.find('.') != std::string_view::npos))
        return all_[first->second]->name;
    }
    return "";
  }

  // Within one of its groups, an optimizer keeps the model's order. So if it has state for as many parameters
  // of one shape as the model has, they match in that order. Nothing is named if any shape or any order
  // contradicts this. Returns the number of entries that got an owner.
  Count match(const NumberedEntries& entries, bool is_trainers) const {
    std::map<Shape, std::vector<Count>> of_shape;
    for (const auto& [position, entry] : entries) of_shape[entry->shape()].push_back(position);
    std::map<Count, std::size_t> matches;
    for (const auto& [shape, positions] : of_shape) {
      const auto found = by_shape_.find(shape);
      if (found == by_shape_.end() || found->second.size() < positions.size()) return 0;
      std::vector<std::size_t> parameters = found->second;
      const auto group = [&](Count position) { return entries.at(position)->group(); };
      const bool is_split = is_trainers && group(positions.front()) != group(positions.back());
      if (is_split) std::ranges::stable_partition(parameters, [this](std::size_t i) { return decays(i); });
      bool is_certain = parameters.size() == positions.size();
      for (std::size_t i = 1; is_certain && i < positions.size(); ++i) {
        const bool changes_kind = is_split && decays(parameters[i - 1]) != decays(parameters[i]);
        is_certain = group(positions[i - 1]) == group(positions[i])
                         ? !changes_kind && is_known(parameters[i - 1], parameters[i])
                         : changes_kind;
      }
      for (std::size_t i = 0; is_certain && i < positions.size(); ++i) matches[positions[i]] = parameters[i];
    }
    const auto is_reversed = [&](const auto& a, const auto& b) {
      return entries.at(a.first)->group() == entries.at(b.first)->group() && a.second > b.second &&
             is_known(a.second, b.second);
    };
    if (std::ranges::adjacent_find(matches, is_reversed) != matches.end()) return 0;
    for (const auto& [position, parameter] : matches) entries.at(position)->owner = all_[parameter]->name;
    return matches.size();
  }

  [[nodiscard]] bool empty() const { return all_.empty(); }

 private:
  // Returns the name, and the name without its first part, and without its first two.
  static std::vector<std::string_view> without_prefixes(std::string_view name) {
    std::vector<std::string_view> names = {name};
    while (names.size() < 3 && names.back().find('.') != std::string_view::npos)
      names.push_back(names.back().substr(names.back().find('.') + 1));
    return names;
  }

  [[nodiscard]] bool decays(std::size_t i) const { return !escapes_weight_decay(all_[i]->name); }
  [[nodiscard]] bool is_known(std::size_t a, std::size_t b) const {
    return is_in_order_ || order_.is_known(all_[a]->name, all_[b]->name);
  }

  ParameterOrder order_;
  bool is_in_order_ = true;  // whether the files keep the model's order
  std::vector<const TensorInfo*> all_;
  std::map<Shape, std::vector<std::size_t>> by_shape_;
  std::multimap<std::string_view, std::size_t> by_name_;
};

bool is_trainers_state(const StoredTensor& tensor) {
  return tensor.file->path().filename() == kTrainerOptimizerFile &&
         tensor.info.name.starts_with(kTrainerOptimizerPrefix + std::string("state."));
}

void apply_owners(std::map<std::string, StateEntry>& entries, const StoredTensors& all, bool has_model) {
  std::set<std::string> names;
  for (const StoredTensor& tensor : all) names.insert(tensor.info.name);
  for (auto& [key, entry] : entries) {
    for (StoredTensor* tensor : entry.tensors) {
      TensorInfo& info = tensor->info;
      info.owner = entry.owner;
      if (entry.owner.empty() || !has_model || !is_trainers_state(*tensor)) continue;
      std::string name = kTrainerOptimizerPrefix + entry.owner + '.' + split_state_name(info.name).field;
      if (names.insert(name).second) info.name = std::move(name);
    }
  }
}

}  // namespace

void find_state_owners(RawCheckpoint& checkpoint) {
  std::map<std::string, StateEntry> entries;
  for (StoredTensor& tensor : checkpoint.tensors) {
    if (tensor.info.use == TensorKind::optimizer &&
        tensor.info.name.find("param_groups.") == std::string::npos)
      entries[split_state_name(tensor.info.name).entry].tensors.push_back(&tensor);
  }
  const ModelParameters parameters(checkpoint);
  std::map<std::string, NumberedEntries> optimizers;
  for (auto& [name, entry] : entries) {
    constexpr std::string_view kState = ".state.";
    const std::size_t at = ('.' + name).find(kState);
    const std::string key = at == std::string::npos ? name : name.substr(at + kState.size() - 1);
    const std::string& stated = entry.tensors[0]->info.owner;
    if (const std::optional<Count> position = parse_count(key); position && stated.empty()) {
      optimizers[name.substr(0, name.size() - key.size())][*position] = &entry;
      continue;
    }
    entry.owner = parameters.named(stated.empty() ? key : stated, entry.shape());
    if (entry.owner.empty())
      entry.owner = stated.empty() && at != std::string::npos && !parse_count(key.substr(0, key.find('.')))
                        ? key
                        : stated;
  }
  Count numbered = 0;
  Count matched = 0;
  for (const auto& [prefix, own] : optimizers) {
    numbered += own.size();
    matched += parameters.match(own, is_trainers_state(*own.begin()->second->tensors[0]));
  }
  apply_owners(entries, checkpoint.tensors, !parameters.empty());
  if (matched > 0)
    checkpoint.notes.emplace_back(
        fmt::format("The optimizer's state for {} was matched with the model's names by order and shape.",
                    counted(matched, "parameter")));
  if (matched < numbered && !parameters.empty())
    checkpoint.notes.emplace_back(
        fmt::format("The optimizer's state for {} keeps its number, because the name is not certain.",
                    counted(numbered - matched, "parameter")));
}

}  // namespace quantscope
