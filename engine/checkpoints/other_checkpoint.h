// Compares a checkpoint with the original that it was made from.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/notice.h"
#include "engine/core/tensor_view.h"
#include "engine/model/hyperparameters.h"

namespace quantscope {

// Another checkpoint whose values count as the restored ones, with its tensors matched by name to the
// original's. If just one of the two is GGUF, the converter's changes to names and values are undone.
class OtherCheckpoint {
 public:
  // Throws when no name matches, or when the conversion to GGUF is not known.
  OtherCheckpoint(const std::shared_ptr<const TensorSource>& original,
                  std::shared_ptr<const TensorSource> other);

  [[nodiscard]] const TensorSource& source() const { return *other_; }
  // Returns the match of the original's tensor of this index, or null when there is none.
  [[nodiscard]] const TensorInfo* match(std::size_t tensor) const;
  // Returns the reason why that tensor cannot be compared with its match, or an empty string if it can.
  [[nodiscard]] std::string obstacle(std::size_t tensor, const TensorInfo& original) const;
  // Returns the match's values. The two tensors must be comparable.
  [[nodiscard]] TensorView view(std::size_t tensor, int axis) const {
    return {*arranged_, matches_[tensor].value(), axis};
  }
  // The indices of its parameters that match none of the original's.
  [[nodiscard]] const std::vector<std::size_t>& extras() const { return extras_; }
  [[nodiscard]] const Notices& notes() const { return notes_; }
  [[nodiscard]] const std::vector<SettingDifference>& setting_differences() const { return differences_; }

 private:
  // These fill matches_, and return which of the other's tensors are accounted for.
  std::vector<bool> match_by_name(const Catalog& original);
  std::vector<bool> match_by_conversion(const std::shared_ptr<const TensorSource>& original,
                                        const Architecture& architecture);

  std::shared_ptr<const TensorSource> other_;
  std::shared_ptr<const TensorSource> arranged_;  // the other, with its values arranged like the original's
  std::vector<std::optional<std::size_t>> matches_;  // indices into arranged_
  std::vector<SettingDifference> differences_;
  std::vector<std::size_t> extras_;
  Notices notes_;
};

}  // namespace quantscope
