#include "engine/checkpoints/layouts/packed_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "engine/checkpoints/layouts/companions.h"
#include "engine/core/error.h"
#include "engine/core/text.h"
#include "engine/formats/registry.h"
#include "engine/io/json/json_fields.h"
#include "engine/quantize/packed_stream.h"

namespace quantscope {
namespace {

constexpr const char* kPackedVersionKey = "quantscope_packed";
constexpr const char* kPackedContentsKey = "quantscope_contents";
constexpr Count kPackedVersion = 1;

class Unpacker {
 public:
  explicit Unpacker(Shard& shard) : shard_(shard), find_(shard.tensors) {}

  StoredTensor restored(const Json& entry) {
    const std::string name = JsonFields(entry, *shard_.file, "a packed tensor").get<std::string>("name");
    const JsonFields fields(entry, *shard_.file, fmt::format("packed tensor '{}'", name));
    const StoredType type = stored_type_named(fields.get<std::string>("dtype")).value_or(StoredType());
    TensorInfo info = stored_info(*shard_.file, name, fields.get<Shape>("shape"), type);
    if (!info.has_values()) fields.reject("it is empty, or not of a float type");
    const int axis = fields.axis("axis", info.shape);
    const Format format = format_of(fields);
    const Count columns = columns_of(info, axis);
    const Count rows = info.elements / columns;
    if (const std::string problem = format.obstacle(columns); !problem.empty()) fields.reject(problem);

    const PackedSizes sizes = packed_sizes(format, rows, columns);
    RangeReader codes = part(fields, name + kCodesSuffix, "u8", sizes.code_bytes);
    RangeReader scales = part(fields, name + kScalesSuffix, "u8", sizes.scale_bytes);
    const RangeReader read_constants = part(fields, name + kConstantsSuffix, "f32", sizes.constants);
    std::vector<float> constants(sizes.constants);
    if (read_constants) read_constants({0, constants.size()}, constants.data());
    const auto reader = std::make_shared<const PackedReader>(format, rows, columns, constants,
                                                             std::move(codes), std::move(scales));

    info.stored_type = format.canonical;
    info.bytes = stored_size(format, info.elements, columns).total();
    if (axis != 0) set_strides(info, strides_by_rows(info.shape, axis));
    return {std::move(info), shard_.file,
            [reader, dtype = type.dtype](Range values, void* out) { reader->read(values, dtype, out); }};
  }

  [[nodiscard]] bool is_used(const StoredTensor& tensor) const { return used_.contains(tensor.info.name); }

 private:
  static Format format_of(const JsonFields& fields) {
    const std::string spec = fields.get<std::string>("format");
    try {
      return parse_format(spec);
    } catch (const Error& failure) {
      fields.reject(failure.what());
    }
  }

  static Shape strides_by_rows(Shape shape, int axis) {
    std::rotate(shape.begin(), shape.begin() + axis, shape.begin() + axis + 1);
    Shape strides = row_major_strides(shape);
    std::rotate(strides.begin(), strides.begin() + 1, strides.begin() + axis + 1);
    return strides;
  }

  RangeReader part(const JsonFields& fields, const std::string& name, const char* type, Count elements) {
    if (elements == 0) return {};
    const StoredTensor* found = find_(name);
    if (found == nullptr || found->info.stored_type != type || found->info.elements != elements ||
        !used_.insert(name).second)
      fields.reject(fmt::format("it needs a tensor '{}' of {} {} values", name, elements, type));
    return found->read;
  }

  Shard& shard_;
  TensorFinder find_;
  std::set<std::string> used_;
};

void mark_slices(StoredTensors& tensors, const JsonFields& contents) {
  TensorFinder find(tensors);
  for (const Json& name : contents.list("slices")) {
    StoredTensor* slice = find(name.is_string() ? name.get<std::string>() : "");
    const std::vector<std::string> parts = split(slice != nullptr ? slice->info.name : "", '.');
    if (slice == nullptr || parts.size() < 2 || !parse_count(parts.back()) || slice->info.shape.size() != 2 ||
        slice->info.elements == 0)
      contents.reject("a slice is missing, or is not a matrix named NAME.N");
    slice->info.stack_index = parse_count(parts.back());
  }
}

}  // namespace

Metadata packed_metadata(const std::vector<PackedEntry>& entries, const std::vector<std::string>& slices) {
  const auto entry_json = [](const PackedEntry& entry) {
    return Json{{"name", json_name(entry.name)},
                {"shape", entry.shape},
                {"axis", entry.axis},
                {"format", json_name(entry.format)},
                {"dtype", name_of(entry.dtype)}};
  };
  const Json contents = {{"packed", json_each(entries, entry_json)},
                         {"slices", json_each(slices, json_name)}};
  return {{kPackedVersionKey, std::to_string(kPackedVersion)}, {kPackedContentsKey, contents.dump()}};
}

Shard with_packed_restored(Shard shard) {
  if (!shard.metadata.contains(kPackedVersionKey)) return shard;
  const InputFile& file = *shard.file;
  require_version(file, "packed export", parse_count(shard.metadata[kPackedVersionKey]), kPackedVersion);
  const Json root = parse_json_object(shard.metadata[kPackedContentsKey], file, limits::kTensorListValues);
  const JsonFields contents(root, file, "the list of packed tensors");
  Unpacker unpacker(shard);
  StoredTensors tensors;
  for (const Json& entry : contents.list("packed")) tensors.push_back(unpacker.restored(entry));
  for (const StoredTensor& tensor : shard.tensors) {
    if (!unpacker.is_used(tensor)) tensors.push_back(tensor);
  }
  mark_slices(tensors, contents);
  return {shard.file, std::move(tensors), {"This is a packed export, read as its restored values."}};
}

}  // namespace quantscope
