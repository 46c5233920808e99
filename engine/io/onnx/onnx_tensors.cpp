// The numbers of fields and types are those of onnx.proto.
#include "engine/io/onnx/onnx_tensors.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "engine/core/text.h"
#include "engine/io/tensor_parts.h"
#include "engine/io/variable_length.h"
#include "engine/math/coding.h"

namespace quantscope {
namespace {

enum OnnxTensorField : std::uint8_t {
  kTensorDims = 1,
  kTensorType = 2,
  kTensorSegment = 3,
  kFloatData = 4,
  kInt32Data = 5,
  kInt64Data = 7,
  kTensorName = 8,
  kRawData = 9,
  kDoubleData = 10,
  kUint64Data = 11,
  kExternalData = 13,
  kDataLocation = 14,
};

struct OnnxType {
  StoredType stored;
  Count per_byte = 0;  // the values in one byte, for a type that is narrower than that
};

OnnxType onnx_type(Count number) {
  static constexpr auto kNames = std::to_array<std::string_view>(
      {"",    "f32",  "u8",      "i8",      "u16",         "i16",     "i32",
       "i64", "text", "bool",    "f16",     "f64",         "u32",     "u64",
       "c64", "c128", "bf16",    "f8_e4m3", "f8_e4m3fnuz", "f8_e5m2", "f8_e5m2fnuz",
       "u4",  "i4",   "f4_e2m1", "f8_e8m0", "u2",          "i2"});
  if (number == 0 || number >= kNames.size())
    return {{"onnx-type-" + std::to_string(number), 0, TensorInfo::Content::undecoded}};
  const std::string name(kNames[number]);
  if (const std::optional<StoredType> type = stored_type_named(name)) return {*type};
  if (name == "text") return {{name}};
  return {{name, 0, name[0] == 'f' ? TensorInfo::Content::undecoded : TensorInfo::Content::not_floats},
          name[1] == '4' ? 2U : 4U};
}

}  // namespace

struct OnnxTensors::Fields {
  std::string name;
  Shape dims;
  Count type = 0;
  ProtobufField data;
  bool is_scattered = false;  // whether the values are spread over several fields or messages
  bool is_external = false;
  std::map<std::string, std::string> external;
};

OnnxTensors::Fields OnnxTensors::fields_of(Range message) {
  Fields fields;
  model_.visit_fields(message, [&](const ProtobufField& field) {
    switch (field.number) {
      case kTensorDims: model_.append_counts(field, fields.dims); break;
      case kTensorType: fields.type = field.varint; break;
      case kTensorName: fields.name = model_.text(field); break;
      case kTensorSegment: fields.is_scattered = true; break;
      case kDataLocation: fields.is_external = field.varint == 1; break;
      case kFloatData:
      case kInt32Data:
      case kInt64Data:
      case kRawData:
      case kDoubleData:
      case kUint64Data:
        if (field.has_length && field.bytes.empty()) break;
        fields.is_scattered = fields.is_scattered || fields.data.number != 0 || !field.has_length;
        fields.data = field;
        break;
      case kExternalData: {
        std::array<std::string, 2> entry;  // a key and a value
        model_.visit_fields(field.bytes, [&](const ProtobufField& part) {
          if (part.number <= entry.size()) entry[part.number - 1] = model_.text(part);
        });
        if (entry[0] == "location" || entry[0] == "offset" || entry[0] == "length")
          fields.external[entry[0]] = entry[1];
        break;
      }
      default: break;
    }
  });
  return fields;
}

std::pair<SharedFile, Range> OnnxTensors::external_data(const Fields& fields) {
  const InputFile& model = *model_.file();
  const auto location = fields.external.find("location");
  if (location == fields.external.end() || location->second.empty())
    model.fail(fmt::format("damaged: tensor '{}' does not name the file of its values", fields.name));
  SharedFile& file = data_files_[location->second];
  if (!file) file = open_data_file(model, location->second);
  const auto number = [&](const char* key, Count otherwise) {
    const auto found = fields.external.find(key);
    const std::optional<Count> value =
        found == fields.external.end() ? otherwise : parse_count(found->second);
    if (!value || *value > kMaxElements)
      model.fail(fmt::format("damaged: the {} of tensor '{}' is out of range", key, fields.name));
    return *value;
  };
  const Count offset = number("offset", 0);
  const Count end = offset + number("length", file->size() - std::min(offset, file->size()));
  if (end > file->size()) fail_as_truncated(*file, end);
  return {file, {offset, end}};
}

StoredTensor OnnxTensors::dense(Range message) {
  const Fields fields = fields_of(message);
  const OnnxType type = onnx_type(fields.type);
  const auto [file, bytes] =
      fields.is_external ? external_data(fields) : std::pair(model_.file(), fields.data.bytes);
  StoredTensor tensor{stored_info(*model_.file(), fields.name, fields.dims, type.stored), file};
  TensorInfo& info = tensor.info;
  if (type.stored.size == 0 && type.per_byte == 0) {
    info.bytes = bytes.size();
    return tensor;
  }
  if (type.per_byte > 0) info.bytes = math::divide_up(info.elements, type.per_byte);
  if (fields.is_scattered && !fields.is_external) {
    if (info.stored_type == "i64") info.use = TensorKind::buffer;
    mark_undecoded(info, "its values are not stored as one packed list, so they are not decoded");
    return tensor;
  }
  const Count size = std::max<Count>(type.stored.size, 1);
  const std::uint32_t field = fields.is_external ? std::uint32_t{kRawData} : fields.data.number;
  const bool has_varints =
      (field == kInt32Data || field == kInt64Data || field == kUint64Data) && size <= sizeof(Count);
  if (bytes.size() < (has_varints ? info.bytes / size : info.bytes) ||
      (!has_varints && !fields.is_external && bytes.size() > info.bytes)) {
    file->fail(fmt::format("damaged: tensor '{}' has {} bytes, which do not fit its shape {}", info.name,
                           bytes.size(), shape_text(info.shape)));
  }
  constexpr Count kLongestVarint = 10;
  tensor.read = has_varints ? variable_length_values(file, info.name, bytes_of_file(file, bytes.begin),
                                                     bytes.size(), {next_varint, kLongestVarint}, size)
                            : values_in_bytes(bytes_of_file(file), bytes.begin, size);
  return tensor;
}

StoredTensor OnnxTensors::sparse(Range message) {
  TensorParts parts{std::string(kSparseParts) + "coo"};
  Shape dims;
  model_.visit_fields(message, [&](const ProtobufField& field) {
    if (field.number == 1) parts.arrays["values"] = dense(field.bytes);
    if (field.number == 2) parts.arrays["indices"] = dense(field.bytes);
    if (field.number == 3) model_.append_counts(field, dims);
  });
  // ONNX has a row of indices for each value, where PyTorch has one for each axis.
  if (TensorInfo& indices = parts.arrays["indices"].info; indices.shape.size() == 2) {
    std::ranges::reverse(indices.shape);
    if (indices.elements > 0) set_strides(indices, {1, indices.shape[0]});
  }
  std::string name = parts.arrays["values"].info.name;
  return tensor_of_parts(model_.file(), std::move(name), std::move(dims), std::move(parts));
}

std::vector<std::filesystem::path> OnnxTensors::data_files() const {
  std::vector<std::filesystem::path> paths;
  paths.reserve(data_files_.size());
  for (const auto& [name, file] : data_files_) paths.push_back(file->path());
  return paths;
}

}  // namespace quantscope
