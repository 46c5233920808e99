#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "engine/core/model_settings.h"
#include "engine/core/notice.h"
#include "engine/core/rules.h"
#include "engine/core/tensor_info.h"

namespace quantscope {

// What is known of a source without reading any values.
struct Catalog {
  std::string label;
  std::vector<TensorInfo> tensors;
  Preset preset;
  Notices notes;                             // tell the user how it was opened
  std::vector<std::filesystem::path> files;  // the files read, which no output may overwrite
  std::filesystem::path folder;              // where its config and tokenizer would be
  bool is_folder = false;                    // opened as a whole model, and not as one file
  bool ties_embeddings = false;              // its config ties the output head to the embeddings
  bool is_gguf = false;
  bool synthetic = false;
  bool is_text = false;
  // If it was opened from a config alone, this is the error for whatever needs its weights.
  std::string lack_of_weights;
  ModelSettings settings;  // from its GGUF header, or from the config.json beside it
  // The names of stored arrays, such as scales, that have become part of a weight and so are not listed.
  std::set<std::string> absorbed;
  std::vector<std::string>
      parts;  // if it is a folder of several parts, how the names in each subfolder begin

  // Throws when there is no such tensor.
  [[nodiscard]] std::size_t index_of(const std::string& name) const;
};

// A set of named tensors. Every method may be called from several threads at once.
class TensorSource {
 public:
  virtual ~TensorSource() = default;

  [[nodiscard]] virtual const Catalog& catalog() const = 0;
  // Copies a range of values to `out`, in the tensor's dtype and in stored order. If the tensor has strides,
  // they map its indices to these positions.
  virtual void read(std::size_t tensor, Range values, void* out) const = 0;
  // Returns the tensor's values if they are already in memory, and null otherwise.
  [[nodiscard]] virtual const void* resident(std::size_t /*tensor*/) const { return nullptr; }
  // Throws when the tensor is no longer what it was when the source was opened.
  virtual void check_unchanged(std::size_t /*tensor*/) const {}
};

// One tensor in memory that the caller owns and keeps alive.
class MemorySource final : public TensorSource {
 public:
  // Throws when `bytes` is too few for the shape.
  MemorySource(const void* data, Count bytes, DType dtype, Shape shape, const std::string& name = "tensor");

  [[nodiscard]] const Catalog& catalog() const override { return catalog_; }
  void read(std::size_t tensor, Range values, void* out) const override;
  [[nodiscard]] const void* resident(std::size_t /*tensor*/) const override { return data_; }

 private:
  Catalog catalog_;
  const void* data_;
};

}  // namespace quantscope
