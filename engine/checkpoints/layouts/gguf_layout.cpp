// GGUF files. Their quantized types are decoded on reading. An export holds plain values only.
#include <algorithm>
#include <array>
#include <utility>

#include "engine/checkpoints/layouts/gguf_layout.h"
#include "engine/checkpoints/layouts/gguf_scales.h"
#include "engine/formats/gguf_types.h"
#include "engine/io/append_number.h"

namespace quantscope {
namespace {

// Turns a reader of whole blocks into a reader of any range of their values, as float32.
RangeReader decoded_blocks(RangeReader read_blocks, const GgufType& type) {
  return [read_blocks = std::move(read_blocks), &type](Range values, void* out) {
    constexpr Count kLargestBlock = 256;
    const Range blocks{values.begin / type.block_values,
                       (values.end + type.block_values - 1) / type.block_values};
    std::vector<std::uint8_t> stored(blocks.size() * type.block_bytes);
    read_blocks(blocks, stored.data());
    for (auto* next = static_cast<float*>(out); !values.empty();) {
      const std::uint8_t* block =
          &stored[(values.begin / type.block_values - blocks.begin) * type.block_bytes];
      const Count within = values.begin % type.block_values;
      Count taken = values.size() / type.block_values * type.block_values;
      if (within == 0 && taken > 0) {
        type.decode(block, taken / type.block_values, next);
      } else {
        std::array<float, kLargestBlock> one{};
        type.decode(block, 1, one.data());
        taken = std::min(type.block_values - within, values.size());
        std::copy_n(&one[within], taken, next);
      }
      values.begin += taken;
      next += taken;
    }
  };
}

// Says what a tensor is if the converter computed it, and the model did not learn it. Returns null otherwise.
const char* gguf_buffer_remark(const std::string& name) {
  for (const char* ending : {"rope_freqs.weight", "rope_factors_long.weight", "rope_factors_short.weight"}) {
    if (name.ends_with(ending)) return "factors of the rope frequencies, which are not learned";
  }
  return name.ends_with(".input_scale") ? "a scale for activations" : nullptr;
}

void decode_gguf_tensors(RawCheckpoint& checkpoint) {
  for (StoredTensor& tensor : checkpoint.tensors) {
    const GgufType* type = find_gguf_type(tensor.info.stored_type);
    if (type == nullptr || type->decode == nullptr || !tensor.info.remark.empty()) continue;
    tensor.info.content = TensorInfo::Content::floats;
    tensor.read = decoded_blocks(std::move(tensor.read), *type);
  }
  for (StoredTensor& tensor : checkpoint.tensors) {
    if (const char* remark = gguf_buffer_remark(tensor.info.name)) mark_as_buffer(tensor.info, remark);
  }
  absorb_gguf_scales(checkpoint);
}

std::optional<Notice> refuse_for_gguf(const Recipe& recipe, const Catalog& catalog) {
  if (catalog.is_gguf) return refuse_undecoded(recipe, catalog);
  return catalog.label + ": only a GGUF source has the metadata for a GGUF export";
}

std::unique_ptr<Writer> open_gguf_writer(const ExportTarget& target) {
  auto writer = std::make_unique<Writer>(target.catalog, "model.gguf");
  // Kept tensors keep their type, because llama.cpp needs its norms in float32.
  for (const std::size_t i : target.tensors()) writer->add_restacked_values(i, target.dtype_unless_kept(i));
  const GgufModelMetadata metadata =
      read_gguf_model_metadata(std::make_shared<const InputFile>(target.catalog.files.front()));
  if (metadata.was_big_endian) writer->add_note("The source is big-endian, and this file is little-endian.");
  writer->set_header([&](std::vector<OutputTensor>& outputs) { return lay_out_gguf(outputs, metadata); });
  return writer;
}

}  // namespace

FileHeader lay_out_gguf(std::vector<OutputTensor>& tensors, const GgufModelMetadata& metadata) {
  constexpr Count kAlignment = 32;
  std::string header = "GGUF";
  append_number<std::uint32_t>(header, 3);
  append_number<Count>(header, tensors.size());
  append_number<Count>(header, metadata.entries);
  header += metadata.bytes;
  Count end = 0;
  for (OutputTensor& tensor : tensors) {
    tensor.offset = std::exchange(end, rounded_up(end + tensor.bytes, kAlignment));
    append_number<Count>(header, tensor.name.size());
    header += tensor.name;
    append_number(header, static_cast<std::uint32_t>(tensor.shape.size()));
    std::for_each(tensor.shape.rbegin(), tensor.shape.rend(),
                  [&](Count extent) { append_number(header, extent); });
    append_number(header, gguf_type_named(tensor.type).id);
    append_number(header, tensor.offset);
  }
  header.resize(rounded_up(header.size(), kAlignment));
  return {std::move(header), end};
}

CheckpointLayout gguf_layout() {
  return {.name = "gguf",
          .scope = LayoutScope::file,
          .recognizes = [](const RawCheckpoint& checkpoint) { return checkpoint.kind == FileKind::gguf; },
          .decode = decode_gguf_tensors,
          .extension = ".gguf",
          .refuses = refuse_for_gguf,
          .open_writer = open_gguf_writer};
}

}  // namespace quantscope
