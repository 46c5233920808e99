// Adds entries to the metadata of a GGUF file that is to be written.
#pragma once

#include "engine/io/gguf/gguf_file.h"

namespace quantscope {

void add_gguf_count(GgufModelMetadata& metadata, const std::string& key, std::uint32_t count);
void add_gguf_text(GgufModelMetadata& metadata, const std::string& key, const std::string& text);
void add_gguf_texts(GgufModelMetadata& metadata, const std::string& key,
                    const std::vector<std::string>& texts);
void add_gguf_floats(GgufModelMetadata& metadata, const std::string& key, const std::vector<float>& numbers);
void add_gguf_integers(GgufModelMetadata& metadata, const std::string& key,
                       const std::vector<std::int32_t>& numbers);
// Whole numbers become u32, and others f32. A list must be of truth values.
void add_gguf_setting(GgufModelMetadata& metadata, const std::string& key, const ModelSetting& value);

}  // namespace quantscope
