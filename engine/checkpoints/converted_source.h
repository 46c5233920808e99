// Shows a GGUF file's weights as its Hugging Face checkpoint stores them, or the other way round.
#pragma once

#include <memory>

#include "engine/model/conversion.h"

namespace quantscope {

// Each tensor has the values of `theirs` in the arrangement of one tensor of `ours`. It keeps their name,
// their stored type and their size. Rows of padding that they lack are read from `ours`.
class ConvertedSource final : public TensorSource {
 public:
  ConvertedSource(std::shared_ptr<const TensorSource> ours, std::shared_ptr<const TensorSource> theirs);

  // Adds the counterpart of our tensor, which must have parts, and returns its index.
  std::size_t add(std::size_t our_tensor, Counterpart counterpart);

  [[nodiscard]] const Catalog& catalog() const override { return catalog_; }
  void read(std::size_t tensor, Range values, void* out) const override;
  void check_unchanged(std::size_t tensor) const override;

 private:
  struct Entry {
    std::size_t our_tensor = 0;
    Counterpart counterpart;
    bool is_alias = false;  // whether another shape and strides are all that it takes
  };

  [[nodiscard]] TensorInfo describe(const Entry& entry) const;
  // `values` counts within the part.
  void read_part(const WeightPlace& part, Count columns, Range values, float* out) const;

  std::shared_ptr<const TensorSource> ours_;
  std::shared_ptr<const TensorSource> theirs_;
  Catalog catalog_;
  std::vector<Entry> entries_;
};

}  // namespace quantscope
