#include "engine/io/onnx/protobuf_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <protozero/pbf_reader.hpp>

#include "engine/io/limits.h"

namespace quantscope {

std::optional<std::uint64_t> next_varint(const char** next, const char* end) {
  try {
    return protozero::decode_varint(next, end);
  } catch (const protozero::exception&) {
    return std::nullopt;
  }
}

void ProtobufFile::fail_as_damaged(Count position) const {
  file_->fail(fmt::format(
      "damaged: the field at byte {} of this ONNX model cannot be read; download or export it again",
      position));
}

std::string_view ProtobufFile::window_at(Range bytes) {
  constexpr Count kLeast = 32;  // holds a field's key, and its length or its value
  constexpr Count kWindowBytes = 8192;
  if (bytes.begin < window_begin_ ||
      bytes.begin + std::min(bytes.size(), kLeast) > window_begin_ + window_.size()) {
    window_ = file_->read_text({bytes.begin, std::min(bytes.begin + kWindowBytes, file_->size())});
    window_begin_ = bytes.begin;
  }
  return std::string_view(window_).substr(bytes.begin - window_begin_, bytes.size());
}

void ProtobufFile::visit_fields(Range message, const std::function<void(const ProtobufField&)>& visit) {
  while (!message.empty()) {
    const std::string_view window = window_at(message);
    protozero::pbf_reader reader(window.data(), window.size());
    ProtobufField field;
    try {
      reader.next();
      field.number = reader.tag();
      field.has_length = reader.wire_type() == protozero::pbf_wire_type::length_delimited;
      if (reader.wire_type() == protozero::pbf_wire_type::varint) {
        field.varint = reader.get_uint64();
      } else if (!field.has_length) {
        reader.skip();
      }
    } catch (const protozero::exception&) {
      fail_as_damaged(message.begin);
    }
    // The reader would want all of a field's contents in memory, so the length is decoded apart.
    const char* next = reader.data().data();
    const std::optional<Count> length =
        field.has_length ? next_varint(&next, window.data() + window.size()) : 0;
    const Count begin = message.begin + static_cast<Count>(next - window.data());
    if (length && *length > file_->size() - begin)
      fail_as_truncated(*file_, begin + std::min(*length, kMaxElements));
    if (!length || *length > message.end - begin) fail_as_damaged(message.begin);
    field.bytes = {begin, begin + *length};
    message.begin = field.bytes.end;
    visit(field);
  }
}

std::string ProtobufFile::text(const ProtobufField& field) {
  text_bytes_ += field.bytes.size();
  if (text_bytes_ > limits::kHeaderBytes)
    file_->fail(fmt::format("its names are longer than the limit of {} bytes", limits::kHeaderBytes));
  const std::string_view window = window_at(field.bytes);
  return window.size() == field.bytes.size() ? std::string(window) : file_->read_text(field.bytes);
}

void ProtobufFile::append_counts(const ProtobufField& field, Shape& counts) {
  if (!field.has_length) counts.push_back(field.varint);
  for (Range rest = field.bytes; !rest.empty() && counts.size() <= limits::kRank;) {
    const std::string_view window = window_at(rest);
    const char* next = window.data();
    const std::optional<Count> count = next_varint(&next, window.data() + window.size());
    if (!count) fail_as_damaged(rest.begin);
    counts.push_back(*count);
    rest.begin += static_cast<Count>(next - window.data());
  }
  if (counts.size() > limits::kRank)
    file_->fail(fmt::format("a tensor has more axes than the limit of {}", limits::kRank));
}

}  // namespace quantscope
