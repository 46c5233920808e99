#include "engine/io/gguf/gguf_entries.h"

#include "engine/io/gguf/gguf_fields.h"

namespace quantscope {
namespace {

template <class T>
std::string gguf_field(T number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

std::string gguf_field(GgufValue type) {
  return gguf_field(static_cast<std::uint32_t>(type));
}

std::string gguf_field(const std::string& text) {
  return gguf_field(Count{text.size()}) + text;
}

void add_gguf_entry(GgufModelMetadata& metadata, const std::string& key, GgufValue type,
                    const std::string& value) {
  ++metadata.entries;
  metadata.bytes += gguf_field(key) + gguf_field(type) + value;
}

}  // namespace

void add_gguf_count(GgufModelMetadata& metadata, const std::string& key, std::uint32_t count) {
  add_gguf_entry(metadata, key, GgufValue::u32, gguf_field(count));
}

void add_gguf_text(GgufModelMetadata& metadata, const std::string& key, const std::string& text) {
  add_gguf_entry(metadata, key, GgufValue::string, gguf_field(text));
}

void add_gguf_texts(GgufModelMetadata& metadata, const std::string& key,
                    const std::vector<std::string>& texts) {
  std::string list = gguf_field(GgufValue::string) + gguf_field(Count{texts.size()});
  for (const std::string& text : texts) list += gguf_field(text);
  add_gguf_entry(metadata, key, GgufValue::array, list);
}

}  // namespace quantscope
