// Our own packed export. It is a safetensors file that holds each quantized tensor as up to three arrays, and
// lists their formats and shapes in its metadata.
#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "engine/checkpoints/layouts/safetensors_layout.h"
#include "engine/checkpoints/layouts/tensor_finder.h"
#include "engine/core/error.h"
#include "engine/core/text.h"
#include "engine/formats/packed_tensor.h"
#include "engine/formats/registry.h"
#include "engine/io/json/json_fields.h"
#include "engine/quantize/packed_stream.h"

namespace quantscope {
namespace {

constexpr const char* kPackedVersionKey = "quantscope_packed";
constexpr const char* kPackedContentsKey = "quantscope_contents";
constexpr Count kPackedVersion = 1;
constexpr const char* kCodesSuffix = ":codes";
constexpr const char* kScalesSuffix = ":scales";
constexpr const char* kConstantsSuffix = ":constants";

// Makes the tensors that the metadata lists, and remembers which stored arrays they are made from.
class Unpacker {
 public:
  explicit Unpacker(RawCheckpoint& checkpoint) : file_(checkpoint.file), find_(checkpoint.tensors) {}

  StoredTensor restored(const Json& entry) {
    const std::string name = JsonFields(entry, *file_, "a packed tensor").get<std::string>("name");
    const JsonFields fields(entry, *file_, fmt::format("packed tensor '{}'", name));
    const StoredType type = stored_type_named(fields.get<std::string>("dtype")).value_or(StoredType());
    TensorInfo info = stored_info(*file_, name, fields.get<Shape>("shape"), type);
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
    return {std::move(info), file_,
            [reader, dtype = type.dtype](Range values, void* out) { reader->read(values, dtype, out); }};
  }

  [[nodiscard]] bool is_used(const StoredTensor& tensor) const { return used_.contains(tensor.info.name); }

 private:
  static Format format_of(const JsonFields& fields) {
    const std::string spec = fields.get<std::string>("format");
    try {
      Format format = parse_format(spec);
      if (format.rotation > 1) throw Error(unpackable(format));
      return format;
    } catch (const Error& failure) {
      fields.reject(failure.what());
    }
  }

  RangeReader part(const JsonFields& fields, const std::string& name, const char* type, Count elements) {
    if (elements == 0) return {};
    const StoredTensor* found = find_(name);
    if (found == nullptr || found->info.stored_type != type || found->info.elements != elements ||
        !used_.insert(name).second)
      fields.reject(fmt::format("it needs a tensor '{}' of {} {} values", name, elements, type));
    return found->read;
  }

  SharedFile file_;
  TensorFinder find_;
  std::set<std::string> used_;
};

// The experts of a stack are stored one by one, as NAME.N, because each may have a format of its own.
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

void decode_packed(RawCheckpoint& checkpoint) {
  const InputFile& file = *checkpoint.file;
  Metadata& metadata = checkpoint.metadata;
  require_version(file, "packed export", parse_count(metadata[kPackedVersionKey]), kPackedVersion);
  const Json root = parse_json_object(metadata[kPackedContentsKey], file, limits::kTensorListValues);
  const JsonFields contents(root, file, "the list of packed tensors");
  Unpacker unpacker(checkpoint);
  StoredTensors tensors;
  for (const Json& entry : contents.list("packed")) tensors.push_back(unpacker.restored(entry));
  for (const StoredTensor& tensor : checkpoint.tensors) {
    if (!unpacker.is_used(tensor)) tensors.push_back(tensor);
  }
  mark_slices(tensors, contents);
  checkpoint.tensors = std::move(tensors);
  checkpoint.notes.emplace_back("This is a packed export, read as its restored values.");
}

PackedSink add_packed_outputs(const TensorInfo& info, const Format& format, int axis, Writer& writer) {
  const Count columns = columns_of(info, axis);
  const PackedSizes sizes = packed_sizes(format, info.elements / columns, columns);
  const auto add = [&](const char* suffix, const char* type, Count elements, Count element_bytes) {
    return elements > 0 ? writer.add_output({info.name + suffix, {elements}, type, elements * element_bytes})
                        : ByteSink();
  };
  return {add(kCodesSuffix, "u8", sizes.code_bytes, 1), add(kScalesSuffix, "u8", sizes.scale_bytes, 1),
          add(kConstantsSuffix, "f32", sizes.constants, sizeof(float))};
}

// Explains why the file is larger than the recipe's total.
void add_size_notes(const Catalog& catalog, const Recipe& recipe, Writer& writer) {
  Count ignored = 0;
  Count widened = 0;
  for (std::size_t i = 0; i < recipe.weights.size(); ++i) {
    const TensorInfo& info = catalog.tensors[i];
    ignored += recipe.weights[i].is_ignored && info.kind() != TensorKind::optimizer ? info.bytes : 0;
    if (!recipe.weights[i].format && info.has_values())
      widened += std::max(info.elements * size_of(info.dtype), info.bytes) - info.bytes;
  }
  if (ignored > 0)
    writer.add_note(fmt::format("That includes {} of tensors that totals leave out.", short_bytes(ignored)));
  if (widened > 0)
    writer.add_note(
        fmt::format("Kept tensors that were already quantized are written as floats, which adds {}.",
                    short_bytes(widened)));
}

std::optional<Notice> refuse_unpackable(const Recipe& recipe, const Catalog& catalog) {
  for (const Treatment& treatment : recipe.weights) {
    if (treatment.format && treatment.format->rotation > 1) return unpackable(*treatment.format);
  }
  return refuse_undecoded(recipe, catalog);
}

std::unique_ptr<Writer> open_packed_writer(const ExportTarget& target) {
  auto writer = std::make_unique<Writer>(target.catalog, kPackedFileName);
  Json contents = {{"packed", Json::array()}, {"slices", Json::array()}};
  for (const std::size_t i : target.tensors()) {
    const TensorInfo& info = target.catalog.tensors[i];
    const Treatment& treatment = target.recipe.weights[i];
    // Kept tensors keep their type, so that the file has the size that was planned.
    const DType dtype = target.dtype_unless_kept(i);
    if (info.stack_index) contents["slices"].push_back(json_name(info.name));
    if (!treatment.format) {
      writer->add_values(i, dtype);
      continue;
    }
    writer->set_sink(i, add_packed_outputs(info, *treatment.format, treatment.axis, *writer));
    contents["packed"].push_back(Json{{"name", json_name(info.name)},
                                      {"shape", info.shape},
                                      {"axis", treatment.axis},
                                      {"format", json_name(treatment.format->canonical)},
                                      {"dtype", name_of(dtype)}});
  }
  add_size_notes(target.catalog, target.recipe, *writer);
  writer->set_header([&](std::vector<OutputTensor>& outputs) {
    return lay_out_safetensors(outputs, {{kExportMark, "1"},
                                         {kPackedVersionKey, std::to_string(kPackedVersion)},
                                         {kPackedContentsKey, contents.dump()}});
  });
  return writer;
}

}  // namespace

CheckpointLayout packed_layout() {
  return {.name = "quantscope-packed",
          .scope = LayoutScope::file,
          .recognizes =
              [](const RawCheckpoint& checkpoint) { return checkpoint.metadata.contains(kPackedVersionKey); },
          .decode = decode_packed,
          .extension = ".safetensors",
          .refuses = refuse_unpackable,
          .open_writer = open_packed_writer};
}

}  // namespace quantscope
