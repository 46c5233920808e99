// Compares a checkpoint with the original that it was made from.
#pragma once

#include <memory>
#include <optional>

#include "engine/core/notice.h"
#include "engine/core/tensor_view.h"

namespace quantscope {

// Another checkpoint whose values count as the restored ones, with its tensors matched by name to the
// original's.
class OtherCheckpoint {
 public:
  // Throws when no name matches.
  OtherCheckpoint(const Catalog& original, std::shared_ptr<const TensorSource> other);

  [[nodiscard]] const TensorSource& source() const { return *other_; }
  // Returns the match of the original's tensor of this index, or null when there is none.
  [[nodiscard]] const TensorInfo* match(std::size_t tensor) const;
  // Returns the reason why that tensor cannot be compared with its match, or an empty string if it can.
  [[nodiscard]] std::string obstacle(std::size_t tensor, const TensorInfo& original) const;
  // Returns the match's values. The two tensors must be comparable.
  [[nodiscard]] TensorView view(std::size_t tensor, int axis) const {
    return {*other_, matches_[tensor].value(), axis};
  }
  // The indices of its tensors that match none of the original's.
  [[nodiscard]] const std::vector<std::size_t>& extras() const { return extras_; }
  [[nodiscard]] const Notices& notes() const { return notes_; }

 private:
  std::shared_ptr<const TensorSource> other_;
  std::vector<std::optional<std::size_t>> matches_;
  std::vector<std::size_t> extras_;
  Notices notes_;
};

}  // namespace quantscope
