// Orders tensor names, and finds the layer, the role and the expert in them.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "engine/core/text.h"

namespace quantscope {

// Orders numbers within names by value, so that h.2 comes before h.10.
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

// These know the usual names of the two matrices that have a row for each token.
bool is_token_embedding(const std::string& name);
bool is_output_head(const std::string& name);

// Returns the number that follows a part named `experts`, if there is one.
std::optional<Count> expert_in_name(const std::string& name);

}  // namespace quantscope
