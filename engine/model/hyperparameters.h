// Reads a model's hyperparameters from either a config.json or a GGUF header, and compares two models'.
#pragma once

#include "engine/model/architectures.h"

namespace quantscope {

// Returns the value that transformers or llama.cpp would use, or nothing if we cannot tell.
std::optional<ModelSetting> hyperparameter(const Catalog& model, Hyperparameter which);

// Returns the key under which the model has this setting, or else the usual one, for messages.
std::string hyperparameter_key(const Catalog& model, Hyperparameter which);

// Returns the key under which a GGUF file stores it, without the architecture's name.
std::string gguf_key(Hyperparameter which);

// Spells a value for the user, in a few words.
std::string setting_text(const std::optional<ModelSetting>& value);

// The most rows that count as padding in an embedding; see Architecture::drops_padding.
constexpr Count kMostPaddingRows = 256;

struct SettingDifference {
  std::string name;  // such as "rope base", or the file's own key
  std::string original;
  std::string other;
};

// Compares the hyperparameters, with numbers rounded to float32 as in GGUF. Of two configs or two GGUF files,
// it also compares every other setting that both have, except those that only say how a file was made.
std::vector<SettingDifference> setting_differences(const Catalog& original, const Catalog& other);

}  // namespace quantscope
