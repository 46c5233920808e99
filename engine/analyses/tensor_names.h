#pragma once

#include <string>

namespace quantscope {

// A name cut at its first numbered part: h.3.mlp.c_fc.weight is role mlp.c_fc of layer h.3.
struct NameParts {
  std::string layer;  // empty where no part is a number
  std::string role;
};

NameParts split_name(const std::string& name);

}  // namespace quantscope
