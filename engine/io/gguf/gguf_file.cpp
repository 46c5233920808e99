#include "engine/io/gguf/gguf_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "engine/formats/gguf_types.h"
#include "engine/io/byte_cursor.h"
#include "engine/io/limits.h"

namespace quantscope {
namespace {

constexpr std::uint32_t kGgufArray = 9;
// By the id of a metadata value's type.
constexpr std::array<Count, 13> kGgufValueBytes = {1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};

class GgufHeader {
 public:
  explicit GgufHeader(const SharedFile& file)
      : file_(*file), cursor_(*file, bytes_of_file(file), file->size()) {}

  std::vector<Range> model_metadata;

  // Returns the number of tensors.
  Count read_metadata() {
    cursor_.skip(4);
    const auto version = cursor_.next<std::uint32_t>();
    if (version == 2U << 24U || version == 3U << 24U)
      file_.fail("this GGUF file is big-endian; convert it with gguf-convert-endian");
    if (version != 2 && version != 3)
      file_.fail(
          fmt::format("GGUF version {} is not read; convert the model again, to version 2 or 3", version));
    const auto tensors = cursor_.next<Count>();
    check_tensor_count(file_, tensors);
    for (auto left = cursor_.next<Count>(); left > 0; --left) {
      const Count begin = cursor_.position();
      const std::string key = text();
      const auto type = cursor_.next<std::uint32_t>();
      if (numbers_.contains(key) && value_bytes(type) > 0) {
        numbers_[key] = 0;
        cursor_.read(&numbers_[key], value_bytes(type));
      } else {
        skip_values(type, 1, 0);
      }
      if (!key.starts_with("split.") && key != "general.alignment" && key != "general.file_type")
        model_metadata.push_back({begin, cursor_.position()});
    }
    if (number("general.alignment") == 0 || number("general.alignment") > UINT32_MAX)
      file_.fail(fmt::format("damaged: its alignment is {}", number("general.alignment")));
    return tensors;
  }

  struct Placed {
    TensorInfo info;
    const GgufType* type;
    Count offset;
  };

  Placed read_tensor() {
    std::string name = text();
    const auto rank = cursor_.next<std::uint32_t>();
    if (rank > limits::kRank)
      file_.fail(fmt::format("tensor '{}' has {} axes, and the limit is {}", name, rank, limits::kRank));
    Shape shape(rank);
    for (std::size_t axis = rank; axis-- > 0;)
      shape[axis] = cursor_.next<Count>();  // the fastest comes first
    const auto id = cursor_.next<std::uint32_t>();
    const GgufType* type = find_gguf_type(id);
    const std::string type_name = type != nullptr ? std::string(type->name) : fmt::format("gguf type {}", id);
    const StoredType of_blocks{type_name, 0, TensorInfo::Content::undecoded};
    TensorInfo info =
        stored_info(file_, std::move(name), shape, stored_type_named(type_name).value_or(of_blocks));
    if (type != nullptr && (shape.empty() ? 1 : shape.back()) % type->block_values != 0)
      file_.fail(fmt::format("tensor '{}': shape {} is not made of whole {} blocks", info.name,
                             shape_text(shape), type_name));
    if (type != nullptr) info.bytes = info.elements / type->block_values * type->block_bytes;
    return {std::move(info), type, std::min(cursor_.next<Count>(), kMaxElements)};
  }

  [[nodiscard]] Count number(const std::string& key) const { return numbers_.at(key); }
  [[nodiscard]] Count data_offset() const {
    const Count alignment = number("general.alignment");
    return (cursor_.position() + alignment - 1) / alignment * alignment;
  }

 private:
  void require_header_room(Count bytes) const {
    cursor_.require(bytes);
    if (cursor_.position() + bytes > limits::kHeaderBytes)
      file_.fail(fmt::format("the header is larger than the limit of {} bytes", limits::kHeaderBytes));
  }

  std::string text() {
    const auto length = cursor_.next<Count>();
    require_header_room(length);
    return cursor_.text(length);
  }

  [[nodiscard]] Count value_bytes(std::uint32_t type) const {
    if (type >= kGgufValueBytes.size())
      file_.fail(fmt::format("damaged: its metadata has the unknown type {}", type));
    return kGgufValueBytes[type];
  }

  void skip_values(std::uint32_t type, Count count, Count depth) {
    if (value_bytes(type) > 0) return cursor_.skip(count, value_bytes(type));
    if (depth == limits::kNesting)
      file_.fail(fmt::format("its metadata is nested deeper than the limit of {}", limits::kNesting));
    for (; count > 0; --count) {
      require_header_room(0);
      const std::uint32_t inner =
          type == kGgufArray ? cursor_.next<std::uint32_t>() : 0;  // a string is an array of bytes
      skip_values(inner, cursor_.next<Count>(), depth + 1);
    }
  }

  const InputFile& file_;
  ByteCursor cursor_;
  std::map<std::string, Count> numbers_ = {{"general.alignment", 32}, {"split.no", 0}, {"split.count", 1}};
};

}  // namespace

GgufFile read_gguf(const SharedFile& file) {
  GgufHeader header(file);
  std::vector<GgufHeader::Placed> placed;
  for (Count left = header.read_metadata(); left > 0; --left) placed.push_back(header.read_tensor());
  std::ranges::stable_sort(placed, {}, &GgufHeader::Placed::offset);

  GgufFile result{{file},
                  header.number("split.no"),
                  std::max<Count>(header.number("split.count"), 1),
                  std::move(header.model_metadata)};
  Count end = 0;
  for (std::size_t i = 0; i < placed.size(); ++i) {
    auto& [info, type, offset] = placed[i];
    const Count begin = header.data_offset() + offset;
    // A type from a later version reaches up to whatever follows it.
    if (type == nullptr)
      info.bytes =
          std::max(i + 1 < placed.size() ? header.data_offset() + placed[i + 1].offset : file->size(),
                   begin) -
          begin;
    if (info.bytes > 0 && begin < end)
      file->fail(fmt::format("damaged: tensor '{}' overlaps the one before it", info.name));
    if (info.bytes > 0) end = begin + info.bytes;
    RangeReader read = values_in_bytes(bytes_of_file(file), begin, type != nullptr ? type->block_bytes : 1);
    result.shard.tensors.push_back({std::move(info), file, std::move(read)});
  }
  if (end > file->size()) fail_as_truncated(*file, end);
  return result;
}

}  // namespace quantscope
