// How a published model says that it was quantized.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/tensor_info.h"
#include "engine/io/json/json_file.h"

namespace quantscope {

// The method of a config that names none, and that is not recognised by its keys.
inline constexpr const char* kUnnamedMethod = "(none)";

// The `quantization_config` of a config.json, or what another file holds in its place. Each library has keys
// of its own, so its layout asks for them by name. It is cheap to copy.
class QuantizationConfig {
 public:
  QuantizationConfig() = default;
  // `usual_method` applies if the settings name none. It is empty unless they come from one library's own
  // file.
  QuantizationConfig(const Json& settings, const std::string& usual_method = {});

  // Returns the quant_method in lower case, or an empty string if the model has no such config.
  [[nodiscard]] const std::string& method() const { return method_; }
  // Returns whether a layout decodes the weights of this method, or there is no method.
  [[nodiscard]] bool is_known() const;

  // Returns whether the key has a value that is neither null nor an empty object.
  [[nodiscard]] bool has(const std::string& key) const;
  // Returns 0 unless the value is a whole number from 1 to kMaxElements.
  [[nodiscard]] Count count(const std::string& key) const;
  // Returns a string in lower case.
  [[nodiscard]] std::string word(const std::string& key, const std::string& otherwise = {}) const;
  // Returns the object under this key, such as the settings of one module.
  [[nodiscard]] std::optional<QuantizationConfig> part(const std::string& key) const;
  // Returns the counts under this key for the weights of each of the config_groups.
  [[nodiscard]] std::vector<Count> counts_of_groups(const std::string& key) const;
  // Returns every shape that it gives to a block or a group of weights.
  [[nodiscard]] const std::vector<Shape>& blocks() const { return blocks_; }

 private:
  [[nodiscard]] const Json& member(const std::string& key) const;

  std::shared_ptr<const Json> settings_;
  std::string method_;
  std::vector<Shape> blocks_;
};

}  // namespace quantscope
