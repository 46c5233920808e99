// The settings that decide what a model computes, read strictly: one that is missing, or that we cannot
// honour, is an error that names it.
#pragma once

#include <optional>

#include "engine/math/network.h"
#include "engine/model/architectures.h"

namespace quantscope {

// A key is a config's, within `text_config` if there is one, or a GGUF file's after the architecture's name.
class RunSettings {
 public:
  // The catalog must outlive this object. Errors say that the model "cannot be" what `purpose` says.
  explicit RunSettings(const Catalog& model, const char* purpose = "run")
      : model_(model), purpose_(purpose) {}

  [[nodiscard]] bool is_gguf() const { return model_.is_gguf; }
  [[nodiscard]] std::optional<ModelSetting> find(const std::string& key) const;
  // A truth value is 0 or 1. These throw if the value is of another type.
  [[nodiscard]] std::optional<double> number(const std::string& key) const;
  [[nodiscard]] bool is_set(const std::string& key) const { return number(key).value_or(0) != 0; }
  [[nodiscard]] std::optional<double> number(Hyperparameter which) const;
  // These throw unless the model has a positive value.
  [[nodiscard]] double positive(Hyperparameter which) const;
  [[nodiscard]] Count count(Hyperparameter which) const;

  // `usual` applies if the key is absent, as it is from every GGUF file.
  [[nodiscard]] math::Activation activation(const std::string& key, math::Activation::Kind usual) const;
  // Returns whether `layer_types` gives this layer a sliding window, or nothing if there is no such list.
  [[nodiscard]] std::optional<bool> slides(Count layer, const std::string& key = "layer_types") const;

  // Throws an error that names this setting and its value.
  [[noreturn]] void refuse(const std::string& key) const;
  void refuse_if_set(std::initializer_list<const char*> keys) const;
  [[noreturn]] void fail(const std::string& cause) const;

 private:
  const Catalog& model_;
  const char* purpose_;
};

}  // namespace quantscope
