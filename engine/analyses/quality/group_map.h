#pragma once

#include "engine/analyses/quality/weight_groups.h"
#include "engine/results/figure.h"

namespace quantscope {

// Lays out groups that were made by GroupBy::tensor. Those outside the layers get a column of their own.
HeatMap layer_role_map(const std::vector<NamedGroup>& groups, const std::vector<double>& values,
                       const std::string& unit);

}  // namespace quantscope
