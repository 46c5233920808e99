#include "engine/io/gguf/gguf_entries.h"

#include "engine/io/append_number.h"
#include "engine/io/gguf/gguf_fields.h"

namespace quantscope {
namespace {

void append_gguf_type(std::string& bytes, GgufValue type) {
  append_number(bytes, static_cast<std::uint32_t>(type));
}

void append_gguf_text(std::string& bytes, const std::string& text) {
  append_number<Count>(bytes, text.size());
  bytes += text;
}

// The caller appends the value.
void begin_gguf_entry(GgufModelMetadata& metadata, const std::string& key, GgufValue type) {
  ++metadata.entries;
  append_gguf_text(metadata.bytes, key);
  append_gguf_type(metadata.bytes, type);
}

}  // namespace

void add_gguf_count(GgufModelMetadata& metadata, const std::string& key, std::uint32_t count) {
  begin_gguf_entry(metadata, key, GgufValue::u32);
  append_number(metadata.bytes, count);
}

void add_gguf_text(GgufModelMetadata& metadata, const std::string& key, const std::string& text) {
  begin_gguf_entry(metadata, key, GgufValue::string);
  append_gguf_text(metadata.bytes, text);
}

void add_gguf_texts(GgufModelMetadata& metadata, const std::string& key,
                    const std::vector<std::string>& texts) {
  begin_gguf_entry(metadata, key, GgufValue::array);
  append_gguf_type(metadata.bytes, GgufValue::string);
  append_number<Count>(metadata.bytes, texts.size());
  for (const std::string& text : texts) append_gguf_text(metadata.bytes, text);
}

}  // namespace quantscope
