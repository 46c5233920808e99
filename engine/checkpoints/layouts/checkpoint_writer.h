#pragma once

#include "engine/checkpoints/layouts/tensor_layout.h"
#include "engine/checkpoints/layouts/tensor_writer.h"
#include "engine/core/notice.h"
#include "engine/core/tensor_source.h"
#include "engine/quantize/recipe.h"

namespace quantscope {

enum class Container : std::uint8_t { safetensors, gguf, packed };

// Every tensor of a source into one file. The source and the assignment outlive it.
class CheckpointWriter {
 public:
  // Throws when some tensor cannot be written. Without a type, each float keeps its own.
  CheckpointWriter(const TensorSource& source, const Recipe& recipe, Container container,
                   std::optional<DType> dtype);

  [[nodiscard]] Count bytes() const { return layout_.bytes; }
  // Returns notes on odd values.
  Notices write(OutputFile& file, Execution& execution) const;

 private:
  struct Item {
    std::size_t tensor;
    std::size_t output;  // of a packed tensor, that of its codes, which its other parts follow
    Count offset;        // within it
    DType dtype;
  };

  void add_plain(std::size_t tensor, DType dtype, std::map<std::string, std::size_t>& stacks);
  void add_packed(std::size_t tensor, DType dtype);
  void write_packed(const Item& item, OutputFile& file, Execution& execution) const;
  [[nodiscard]] TensorView view(const Item& item) const;

  const TensorSource& source_;
  const Recipe& recipe_;
  Container container_;
  std::vector<Item> items_;
  std::vector<OutputTensor> outputs_;
  FileLayout layout_;
};

}  // namespace quantscope
