// A model after a method has chosen its codes. An evaluation reads its values, and an export copies its
// bytes, so both are of the same model. What has changed is kept in a temporary file.
#pragma once

#include <map>

#include "engine/formats/packed_tensor.h"
#include "engine/io/spool.h"
#include "engine/quantize/packed_stream.h"
#include "engine/quantize/recipe.h"

namespace quantscope {

// It has the tensors of the original, in the same order. No thread may read while another stores.
class CalibratedSource final : public TensorSource {
 public:
  explicit CalibratedSource(std::shared_ptr<const TensorSource> original)
      : original_(std::move(original)), catalog_(original_->catalog()) {}

  [[nodiscard]] const Catalog& catalog() const override { return catalog_; }
  void read(std::size_t tensor, Range values, void* out) const override;
  void check_unchanged(std::size_t tensor) const override { original_->check_unchanged(tensor); }

  // `axis` numbers the packed rows. A tied copy of the tensor changes with it.
  void store(std::size_t tensor, const PackedTensor& packed, int axis);
  // Replaces the values of a vector.
  void store(std::size_t tensor, std::span<const float> values);

  [[nodiscard]] bool is_packed(std::size_t tensor) const {
    return changed_.contains(tensor) && changed_.at(tensor)->reader;
  }
  // The tensor must be packed.
  void send_packed(std::size_t tensor, const PackedSink& sink) const;
  // Returns what is left to do of the recipe that was calibrated.
  [[nodiscard]] Recipe rest_of(Recipe recipe) const;

 private:
  // Ranges are of bytes in the spool.
  struct Change {
    Range codes;  // or the values of a vector
    Range scales;
    std::vector<float> constants;
    std::optional<PackedReader> reader;
  };

  Range append(const void* data, Count bytes);
  void replace(std::size_t tensor, const std::shared_ptr<const Change>& change, int axis);

  std::shared_ptr<const TensorSource> original_;
  Catalog catalog_;
  Spool spool_;
  std::map<std::size_t, std::shared_ptr<const Change>> changed_;
};

}  // namespace quantscope
