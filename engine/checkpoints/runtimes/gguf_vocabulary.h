// Translates a model's tokenizer and chat template into the metadata of its GGUF file.
#pragma once

#include "engine/io/gguf/gguf_file.h"
#include "engine/io/output_guard.h"
#include "engine/model/language_model.h"

namespace quantscope {

// Appends the files that it reads to `files`. Returns false if the model has no tokenizer at all, and then
// marks the file as having none. Throws if llama.cpp would cut a text into other tokens.
bool add_gguf_vocabulary(const LanguageModel& model, GgufModelMetadata& metadata, Paths& files);

}  // namespace quantscope
