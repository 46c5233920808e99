#pragma once

#include <map>
#include <optional>
#include <string>

#include "engine/core/text.h"

namespace quantscope {

struct NaturalOrder {
  bool operator()(const std::string& a, const std::string& b) const { return natural_less(a, b); }
};

template <class Value>
using NaturalMap = std::map<std::string, Value, NaturalOrder>;

// A name cut at its first numbered part: h.3.mlp.c_fc.weight is role mlp.c_fc of layer h.3.
struct NameParts {
  std::string layer;  // empty where no part is a number
  std::string role;
};

NameParts split_name(const std::string& name);

// The number that follows a part named `experts`.
std::optional<Count> expert_in_name(const std::string& name);

}  // namespace quantscope
