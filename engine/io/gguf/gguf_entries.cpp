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

template <class Stored, class Number>
void add_gguf_numbers(GgufModelMetadata& metadata, const std::string& key, GgufValue type,
                      const std::vector<Number>& numbers) {
  begin_gguf_entry(metadata, key, GgufValue::array);
  append_gguf_type(metadata.bytes, type);
  append_number<Count>(metadata.bytes, numbers.size());
  for (const Number number : numbers) append_number(metadata.bytes, static_cast<Stored>(number));
}

}  // namespace

void add_gguf_floats(GgufModelMetadata& metadata, const std::string& key, const std::vector<float>& numbers) {
  add_gguf_numbers<float>(metadata, key, GgufValue::f32, numbers);
}

void add_gguf_integers(GgufModelMetadata& metadata, const std::string& key,
                       const std::vector<std::int32_t>& numbers) {
  add_gguf_numbers<std::int32_t>(metadata, key, GgufValue::i32, numbers);
}

void add_gguf_setting(GgufModelMetadata& metadata, const std::string& key, const ModelSetting& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return add_gguf_text(metadata, key, *text);
  if (const auto* whole = std::get_if<std::int64_t>(&value))
    return add_gguf_count(metadata, key, static_cast<std::uint32_t>(*whole));
  if (const auto* list = std::get_if<SettingList>(&value))
    return add_gguf_numbers<std::uint8_t>(metadata, key, GgufValue::boolean, list->numbers);
  const auto* truth = std::get_if<bool>(&value);
  begin_gguf_entry(metadata, key, truth != nullptr ? GgufValue::boolean : GgufValue::f32);
  truth != nullptr ? append_number<std::uint8_t>(metadata.bytes, *truth ? 1 : 0)
                   : append_number(metadata.bytes, static_cast<float>(std::get<double>(value)));
}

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
