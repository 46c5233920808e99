// Translates a model's config.json into the settings of its GGUF file.
#pragma once

#include "engine/model/language_model.h"

namespace quantscope {

struct GgufSettings {
  ModelSettings entries;             // under their full keys
  std::vector<float> rope_divisors;  // the tensor rope_freqs.weight, if the model needs it
  Notices warnings;
  bool ignores_windows =
      false;             // whether every layer will see all tokens, though the model has a sliding window
  std::string obstacle;  // why llama.cpp would compute something else, or empty
};

// The model must not be GGUF itself.
GgufSettings gguf_settings(const LanguageModel& model);

}  // namespace quantscope
