// A checkpoint layout is a convention for storing a model's tensors in files, such as GGUF or FP8 weights
// with scales. This is the registry of the layouts that we read or write.
#pragma once

#include <memory>
#include <optional>

#include <set>
#include "engine/checkpoints/model_json.h"
#include "engine/core/tensor_source.h"
#include "engine/io/file_kind.h"
#include "engine/io/stored_tensor.h"

namespace quantscope {

struct ExportTarget;
struct Recipe;
class Writer;

using StoredTensors = std::vector<StoredTensor>;

// How much of a checkpoint a decoder sees at once.
enum class LayoutScope : std::uint8_t {
  file,   // each file as it is opened, for layouts in which a file describes itself
  model,  // all shards together, for layouts in which a weight's parts may lie in different shards
};

// Tensors as they are stored, less what earlier layouts have already decoded.
struct RawCheckpoint {
  StoredTensors tensors;
  Notices notes;  // for the user; decoders append to them

  // These three are set for LayoutScope::file.
  SharedFile file;
  std::optional<FileKind> kind;
  Metadata metadata;

  ModelConfig config;              // set for LayoutScope::model
  std::set<std::string> absorbed;  // the names of the arrays that have become part of a weight
};

struct CheckpointLayout {
  std::string name;
  LayoutScope scope = LayoutScope::model;
  // A quick test, by names, types and metadata, of whether any of the tensors may be in this layout.
  bool (*recognizes)(const RawCheckpoint&) = nullptr;
  // Replaces the tensors that are in this layout by the ones that they stand for, under their unquantized
  // names and shapes, and leaves all others alone. Values are decoded only when they are read. It is null if
  // the stored tensors need no decoding.
  void (*decode)(RawCheckpoint&) = nullptr;

  // The remaining members are set only for layouts that we write.
  std::string extension;  // of the file's name, with its dot
  // Returns the reason why this model cannot be written under this recipe, if there is one. It reads no
  // values.
  std::optional<Notice> (*refuses)(const Recipe&, const Catalog&) = nullptr;
  // Plans the file. refuses() must have returned nothing. Throws if the tensors do not fit the file's header.
  std::unique_ptr<Writer> (*open_writer)(const ExportTarget&) = nullptr;
};

// One checkpoint may combine several layouts, such as a stack of FP8 experts. They are decoded in this order.
const std::vector<CheckpointLayout>& checkpoint_layouts();

// Runs the decoder of every layout of this scope that recognizes the checkpoint.
void decode_layouts(RawCheckpoint& checkpoint, LayoutScope scope);

// The entries of the registry. Each is defined in a file of its own.
CheckpointLayout safetensors_layout();
CheckpointLayout gguf_layout();
CheckpointLayout packed_layout();
CheckpointLayout torchao_metadata_layout();
CheckpointLayout torchao_arrays_layout();
CheckpointLayout quantized_modules_layout();
CheckpointLayout tensor_parts_layout();
CheckpointLayout optimizer_layout();
CheckpointLayout gptq_layout();
CheckpointLayout bitsandbytes_layout();
CheckpointLayout compressed_tensors_layout();
CheckpointLayout fp4_weights_layout();
CheckpointLayout mlx_layout();
CheckpointLayout bit_planes_layout();
CheckpointLayout scaled_bytes_layout();
CheckpointLayout buffers_layout();
CheckpointLayout unread_weights_layout();
CheckpointLayout conv1d_weights_layout();
CheckpointLayout tied_weights_layout();
CheckpointLayout expert_stacks_layout();

}  // namespace quantscope
