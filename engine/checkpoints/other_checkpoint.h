// Another checkpoint, with its tensors matched to those of a source.
#pragma once

#include <memory>
#include <optional>

#include "engine/core/notice.h"
#include "engine/core/tensor_view.h"

namespace quantscope {

class Counterpart {
 public:
  // Throws when no name matches.
  Counterpart(const Catalog& original, std::shared_ptr<const TensorSource> other);

  [[nodiscard]] const TensorSource& source() const { return *other_; }
  // By the index of the original's tensor. Null where it is missing.
  [[nodiscard]] const TensorInfo* match(std::size_t tensor) const;
  // Why the two cannot be compared, or nothing.
  [[nodiscard]] std::string obstacle(std::size_t tensor, const TensorInfo& original) const;
  // Where there is no obstacle.
  [[nodiscard]] TensorView view(std::size_t tensor, int axis) const {
    return {*other_, matches_[tensor].value(), axis};
  }
  // The other's tensors that match none.
  [[nodiscard]] const std::vector<std::size_t>& extras() const { return extras_; }
  [[nodiscard]] const Notices& notes() const { return notes_; }

 private:
  std::shared_ptr<const TensorSource> other_;
  std::vector<std::optional<std::size_t>> matches_;
  std::vector<std::size_t> extras_;
  Notices notes_;
};

}  // namespace quantscope
