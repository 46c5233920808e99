// Reads the header of a GGUF file.
#pragma once

#include "engine/core/model_settings.h"
#include "engine/io/stored_tensor.h"

namespace quantscope {

// With a tensor's name after it, this is the key of the true shape of a tensor that is stored reshaped.
inline constexpr const char* kComfyShapePrefix = "comfy.gguf.orig_shape.";

struct GgufFile {
  Shard shard;
  // If the model is split over several files, this one is number `part` of `parts`, counting from 0.
  Count part = 0;
  Count parts = 1;
  ModelSettings settings;  // of a split model, only the first part has them all
};

// A tensor of a quantized type is left undecoded, and its reader takes ranges of whole blocks. Readers
// deliver little-endian bytes, whatever the file's order.
GgufFile read_gguf(const SharedFile& file);

// The metadata whose keys begin with a prefix, by the rest of each key. Lists are whole, and any other value
// is a list of one.
using GgufSection = std::map<std::string, std::vector<ModelSetting>>;
GgufSection read_gguf_section(const SharedFile& file, std::string_view prefix, Count most_items);

// The metadata entries that describe a model, and not how one file stores it. An export copies them.
struct GgufModelMetadata {
  Count entries = 0;
  std::string bytes;  // in little-endian order
  bool was_big_endian = false;
};

// Leaves out the keys that begin with any of `outdated`, too.
GgufModelMetadata read_gguf_model_metadata(const SharedFile& file,
                                           const std::vector<std::string>& outdated = {});

}  // namespace quantscope
