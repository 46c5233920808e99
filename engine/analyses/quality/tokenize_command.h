// The command `tokenize`.
#pragma once

#include "engine/analyses/quality/model_text.h"

namespace quantscope {

struct TokenizeOptions {
  static constexpr const char* kCommand = "tokenize";

  SourceSpec model{"sample-lm"};
  std::optional<std::filesystem::path> text;

  OptionFields fields() { return model_fields(model) + OptionFields{text_field(text)}; }
};

Result run_tokenize(const TokenizeOptions& options, Context& context);

}  // namespace quantscope
