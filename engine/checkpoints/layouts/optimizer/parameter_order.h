// The order in which a model of transformers lists its parameters. A safetensors file does not keep it.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace quantscope {

// Numbered modules are in the order of their numbers, and a weight comes before its bias. The order of other
// modules is known only for some types of model.
class ParameterOrder {
 public:
  explicit ParameterOrder(const std::string& model_type);

  // A strict order of all names, which is the model's wherever is_known() says so.
  [[nodiscard]] bool less(const std::string& a, const std::string& b) const;
  [[nodiscard]] bool is_known(const std::string& a, const std::string& b) const;

 private:
  std::map<std::string, std::size_t> ranks_;  // of the parts of names
};

// Returns whether Trainer's first group, the one with weight decay, would leave this parameter out.
bool escapes_weight_decay(const std::string& name);

}  // namespace quantscope
