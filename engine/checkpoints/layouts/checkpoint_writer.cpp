#include "engine/checkpoints/layouts/checkpoint_writer.h"

#include <fmt/core.h>

#include "engine/checkpoints/layouts/export_folder.h"
#include "engine/checkpoints/layouts/packed_file.h"
#include "engine/core/error.h"
#include "engine/core/text.h"
#include "engine/quantize/packed_stream.h"

namespace quantscope {
namespace {

void require_writable(const TensorInfo& info) {
  const bool is_plain_fp8 = info.stored_type.starts_with("f8_") && info.remark.empty();
  if (info.content != TensorInfo::Content::undecoded || is_plain_fp8) return;
  throw Error(
      fmt::format("tensor '{}' ({}) cannot be exported: {}; open the model from before it was quantized",
                  info.name, info.stored_type, obstacle(info)));
}

// However many threads there are.
Count tasks_within_memory(const TensorView& view, const Backend& backend) {
  constexpr Count kMemory = 100'000'000;
  constexpr Count kBytesPerValue = 24;  // as read, as float32, as a code, restored, and as written
  return std::max<Count>(kMemory / kBytesPerValue / Chunking(view, backend).length(), 2);
}

}  // namespace

CheckpointWriter::CheckpointWriter(const TensorSource& source, const Recipe& recipe, Container container,
                                   std::optional<DType> dtype)
    : source_(source), recipe_(recipe), container_(container) {
  const Catalog& catalog = source.catalog();
  std::map<std::string, std::size_t> stacks;
  std::vector<PackedEntry> packed;
  std::vector<std::string> slices;
  for (std::size_t i = 0; i < catalog.tensors.size(); ++i) {
    const TensorInfo& info = catalog.tensors[i];
    const Format* format = recipe.weights[i].format.get();
    require_writable(info);
    if (info.is_part()) continue;  // an FP8 weight's scale, which is in its values by now
    // llama.cpp needs its norms in float32, and the size of a packed file is that of its plan.
    const bool keeps_type = format == nullptr && container != Container::safetensors;
    const DType own = keeps_type ? info.dtype : dtype.value_or(info.dtype);
    if (container == Container::packed && info.stack_index) slices.push_back(info.name);
    if (container == Container::packed && format != nullptr) {
      add_packed(i, own);
      packed.push_back({info.name, info.shape, recipe.weights[i].axis, format->canonical, own});
    } else {
      add_plain(i, own, stacks);
    }
  }
  Metadata metadata =
      container == Container::packed ? packed_metadata(packed, slices) : Metadata{{"format", "pt"}};
  metadata[kExportMark] = "1";
  layout_ = container == Container::gguf ? lay_out_gguf(outputs_, catalog.files.front())
                                         : lay_out_safetensors(outputs_, metadata);
}

// The slices of a stack come in order, and go back into it.
void CheckpointWriter::add_plain(std::size_t tensor, DType dtype,
                                 std::map<std::string, std::size_t>& stacks) {
  const TensorInfo& info = source_.catalog().tensors[tensor];
  const bool is_float = info.content == TensorInfo::Content::floats;
  OutputTensor output{info.name, info.shape, is_float ? std::string(name_of(dtype)) : info.stored_type,
                      is_float ? info.elements * size_of(dtype) : info.bytes};
  if (!info.stack_index || container_ == Container::packed) {
    items_.push_back({tensor, outputs_.size(), 0, dtype});
    outputs_.push_back(std::move(output));
    return;
  }
  output.shape.insert(output.shape.begin(), 0);
  const auto [place, is_new] = stacks.emplace(stack_name(info), outputs_.size());
  if (is_new) outputs_.push_back({place->first, output.shape, output.type});
  OutputTensor& stack = outputs_[place->second];
  output.shape[0] = *info.stack_index;
  if (output.shape != stack.shape || output.type != stack.type)
    throw Error(fmt::format("tensor '{}' differs in shape or type from the rest of its stack", info.name));
  items_.push_back({tensor, place->second, stack.bytes, dtype});
  ++stack.shape[0];
  stack.bytes += output.bytes;
}

void CheckpointWriter::add_packed(std::size_t tensor, DType dtype) {
  const TensorView rows = view(items_.emplace_back(Item{tensor, outputs_.size(), 0, dtype}));
  const PackedSizes sizes = packed_sizes(*recipe_.weights[tensor].format, rows.rows(), rows.columns());
  const std::string& name = rows.info().name;
  outputs_.push_back({name + kCodesSuffix, {sizes.code_bytes}, "u8", sizes.code_bytes});
  if (sizes.scale_bytes > 0)
    outputs_.push_back({name + kScalesSuffix, {sizes.scale_bytes}, "u8", sizes.scale_bytes});
  if (sizes.constants > 0)
    outputs_.push_back({name + kConstantsSuffix, {sizes.constants}, "f32", sizes.constants * sizeof(float)});
}

TensorView CheckpointWriter::view(const Item& item) const {
  const Treatment& treatment = recipe_.weights[item.tensor];
  return {source_, item.tensor, treatment.format ? treatment.axis : 0};
}

void CheckpointWriter::write_packed(const Item& item, OutputFile& file, Execution& execution) const {
  const auto sink = [&](std::size_t part) -> ByteSink {
    return [&, part](Count offset, std::span<const std::uint8_t> bytes) {
      if (!bytes.empty())
        file.write_at(outputs_[item.output + part].offset + offset, bytes.data(), bytes.size());
    };
  };
  const Format& format = *recipe_.weights[item.tensor].format;
  const std::vector<float> constants = stream_packed(view(item), format, execution, sink(0), sink(1));
  if (constants.empty()) return;
  const std::size_t part = math::bytes_per_scale(format.coding()) > 0 ? 2 : 1;
  file.write_at(outputs_[item.output + part].offset, constants.data(), constants.size() * sizeof(float));
}

Notices CheckpointWriter::write(OutputFile& file, Execution& execution) const {
  const std::vector<TensorInfo>& tensors = source_.catalog().tensors;
  for (const Item& item : items_) {
    const Format* format = recipe_.weights[item.tensor].format.get();
    execution.expect(tensors[item.tensor].elements *
                     (format != nullptr ? passes_needed(view(item), {{*format}}, execution.backend()) : 1));
  }
  file.reserve(layout_.bytes);
  file.write_at(0, layout_.header.data(), layout_.header.size());
  std::vector<std::string> nonfinite;
  std::vector<std::string> saturated;
  for (const Item& item : items_) {
    const TensorInfo& info = tensors[item.tensor];
    const Format* format = recipe_.weights[item.tensor].format.get();
    const TensorPlace place{&file, outputs_[item.output].offset + item.offset, item.dtype};
    if (info.elements == 0) continue;
    if (info.has_values()) execution.limit_tasks(tasks_within_memory(view(item), execution.backend()));
    if (format != nullptr && container_ == Container::packed) {
      write_packed(item, file, execution);
    } else if (format == nullptr && (!info.has_values() || item.dtype == info.dtype)) {
      copy_values(source_, item.tensor, place, execution);
    } else {
      const WrittenOddities odd = write_floats(view(item), format, place, execution);
      if (odd.nonfinite > 0) nonfinite.push_back(info.name);
      if (odd.saturated > 0) saturated.push_back(info.name);
    }
  }
  Notices notes;
  if (!nonfinite.empty())
    notes.emplace_back("Non-finite values are written as they were in " + some_of(nonfinite) + ".");
  if (!saturated.empty())
    notes.emplace_back("Values too large for f16 became its largest in " + some_of(saturated) + ".");
  return notes;
}

}  // namespace quantscope
