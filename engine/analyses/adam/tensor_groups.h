// A comparison of optimizers by tensor, layer or role, and the tensors that seem to need 32 bits.
#pragma once

#include "engine/analyses/adam/adam_comparison.h"

namespace quantscope {

enum class TensorGrouping : std::uint8_t { tensor, layer, role };
inline const Words kTensorGroupings = {"tensor", "layer", "role"};

struct GroupDrift {
  std::string name;
  std::string glob;  // It matches the tensors of a role.
  bool is_in_layers = false;
  TensorPoint found;
};

// Returns the groups in the order of the model. By layer, a tensor outside the layers is a group of its own.
std::vector<GroupDrift> tensor_groups(const SizeComparison& size,
                                      const std::vector<const OptimizerRun*>& runs, TensorGrouping by);

// Returns a glob that matches a tensor, and those of the same role in other layers.
std::string role_glob(const std::string& name);

// Returns the most by which any role's largest weight exceeds that of the 32-bit run of its seed, as a
// factor.
double largest_role_growth(const AdamResult& result, const SizeComparison& size, const OptimizerRun& run);

// Returns the optimizer's spec with the roles that suffer most kept at 32 bits. Those are the roles whose
// weights outgrow the limit of tracking, or that drift beyond it and at least twice as far as the median
// role. It is empty if there are none, or if they hold most of the parameters.
std::string suggested_spec(const AdamResult& result, const SizeComparison& size, std::size_t optimizer);

Table tensor_group_table(const AdamResult& result, TensorGrouping by);

}  // namespace quantscope
