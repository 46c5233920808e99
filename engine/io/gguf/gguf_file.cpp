#include "engine/io/gguf/gguf_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/core/setting_values.h"
#include "engine/formats/gguf_types.h"
#include "engine/io/gguf/gguf_byte_order.h"
#include "engine/io/gguf/gguf_fields.h"
#include "engine/io/limits.h"

namespace quantscope {
namespace {

struct PlacedGgufTensor {
  TensorInfo info;
  const GgufType* type;  // null if it is not known
  Count offset;
};

PlacedGgufTensor read_gguf_tensor(GgufFields& fields, const InputFile& file) {
  std::string name = fields.text();
  const auto rank = fields.next<std::uint32_t>();
  if (rank > limits::kRank)
    file.fail(fmt::format("tensor '{}' has {} axes, and the limit is {}", name, rank, limits::kRank));
  Shape shape(rank);
  for (std::size_t axis = rank; axis-- > 0;) shape[axis] = fields.next<Count>();  // the fastest comes first
  const auto id = fields.next<std::uint32_t>();
  const GgufType* type = find_gguf_type(id);
  const std::string type_name = type != nullptr ? std::string(type->name) : fmt::format("gguf type {}", id);
  const StoredType of_blocks{type_name, 0, TensorInfo::Content::undecoded};
  TensorInfo info =
      stored_info(file, std::move(name), shape, stored_type_named(type_name).value_or(of_blocks));
  if (type != nullptr && (shape.empty() ? 1 : shape.back()) % type->block_values != 0)
    file.fail(fmt::format("tensor '{}': shape {} is not made of whole {} blocks", info.name,
                          shape_text(shape), type_name));
  if (type != nullptr) info.bytes = info.elements / type->block_values * type->block_bytes;
  return {std::move(info), type, std::min(fields.next<Count>(), kMaxElements)};
}

// ComfyUI's converter stores a tensor as rows of 256 values if its own rows are not whole blocks.
void restore_comfy_shape(TensorInfo& info, const ModelSettings& settings, const InputFile& file) {
  const std::string key = kComfyShapePrefix + info.name;
  if (!settings.contains(key)) return;
  const auto* list = find_setting<SettingList>(settings, key);
  const auto is_extent = [](double number) {
    return number >= 0 && number < 0x1p53 && number == std::floor(number);
  };
  if (list == nullptr || list->length > limits::kRank || list->length != list->numbers.size() ||
      !std::ranges::all_of(list->numbers, is_extent))
    file.fail(fmt::format("damaged: {} is not a shape", key));
  Shape shape(list->numbers.begin(), list->numbers.end());
  if (element_count(shape) != info.elements)
    file.fail(fmt::format("damaged: tensor '{}' is stored as {}, which does not fit its original shape {}",
                          info.name, shape_text(info.shape), shape_text(shape)));
  info.shape = std::move(shape);
}

Count gguf_count(const ModelSettings& settings, const char* key, Count otherwise) {
  const auto* found = find_setting<std::int64_t>(settings, key);
  return found != nullptr ? static_cast<Count>(*found) : otherwise;
}

StoredTensor stored_gguf_tensor(PlacedGgufTensor placed, const SharedFile& file, Count begin,
                                bool is_big_endian) {
  const GgufType* type = placed.type;
  const bool is_plain = type != nullptr && type->block_values == 1;
  RangeReader read = values_in_bytes(bytes_of_file(file), begin, type != nullptr ? type->block_bytes : 1,
                                     is_big_endian && is_plain);
  if (is_big_endian && type != nullptr && !is_plain) {
    if (RangeReader swapped = from_big_endian_blocks(read, *type)) {
      read = std::move(swapped);
    } else {
      mark_undecoded(placed.info, placed.info.stored_type + " has no defined big-endian form");
    }
  }
  return {std::move(placed.info), file, std::move(read)};
}

}  // namespace

GgufFile read_gguf(const SharedFile& file) {
  GgufFields fields(file);
  GgufFile result{{file}};
  const auto tensors = fields.next<Count>();
  check_tensor_count(*file, tensors);
  for (auto left = fields.next<Count>(); left > 0; --left) {
    std::string key = fields.text();
    result.settings.insert_or_assign(std::move(key), fields.value());
  }
  result.part = gguf_count(result.settings, "split.no", 0);
  result.parts = std::max<Count>(gguf_count(result.settings, "split.count", 1), 1);
  const Count alignment = gguf_count(result.settings, "general.alignment", 32);
  if (alignment == 0 || alignment > UINT32_MAX)
    file->fail(fmt::format("damaged: its alignment is {}", alignment));

  std::vector<PlacedGgufTensor> placed;
  while (placed.size() < tensors) {
    placed.push_back(read_gguf_tensor(fields, *file));
    restore_comfy_shape(placed.back().info, result.settings, *file);
  }
  std::ranges::stable_sort(placed, {}, &PlacedGgufTensor::offset);
  const Count data = (fields.position() + alignment - 1) / alignment * alignment;
  Count end = 0;
  for (std::size_t i = 0; i < placed.size(); ++i) {
    auto& [info, type, offset] = placed[i];
    const Count begin = data + offset;
    // A type from a later version reaches up to whatever follows it.
    if (type == nullptr)
      info.bytes =
          std::max(i + 1 < placed.size() ? data + placed[i + 1].offset : file->size(), begin) - begin;
    if (info.bytes > 0 && begin < end)
      file->fail(fmt::format("damaged: tensor '{}' overlaps the one before it", info.name));
    if (info.bytes > 0) end = begin + info.bytes;
    result.shard.tensors.push_back(
        stored_gguf_tensor(std::move(placed[i]), file, begin, fields.is_big_endian()));
  }
  if (end > file->size()) fail_as_truncated(*file, end);
  return result;
}

GgufSection read_gguf_section(const SharedFile& file, std::string_view prefix, Count most_items) {
  GgufFields fields(file);
  GgufSection section;
  fields.next<Count>();  // the number of tensors
  for (auto left = fields.next<Count>(); left > 0; --left) {
    if (const std::string key = fields.text(); key.starts_with(prefix)) {
      section[key.substr(prefix.size())] = fields.items(most_items);
    } else {
      fields.value();
    }
  }
  return section;
}

GgufModelMetadata read_gguf_model_metadata(const SharedFile& file, const std::vector<std::string>& outdated) {
  GgufFields fields(file);
  GgufModelMetadata metadata{.was_big_endian = fields.is_big_endian()};
  fields.next<Count>();  // the number of tensors
  for (auto left = fields.next<Count>(); left > 0; --left) {
    fields.begin_copy();
    const std::string key = fields.text();
    fields.value();
    const std::string entry = fields.end_copy();
    if (key.starts_with("split.") || key == "general.alignment" || key == "general.file_type") continue;
    if (std::ranges::any_of(outdated, [&](const std::string& start) { return key.starts_with(start); }))
      continue;
    metadata.bytes += entry;
    ++metadata.entries;
  }
  return metadata;
}

}  // namespace quantscope
