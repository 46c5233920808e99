// A format is data: a family of codes, a rule that cuts blocks, and a way to store their scales.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/core/count.h"
#include "engine/math/coding.h"

namespace quantscope {

class Counterpart;

struct BlockRule {
  enum class Kind : std::uint8_t { tensor, row, fixed };

  Kind kind = Kind::tensor;
  Count size = 0;  // for fixed
};

struct Format {
  std::string spec;       // as it was typed
  std::string canonical;  // equal for every spelling of one format
  BlockRule block;
  bool pads_last_block = false;
  math::Coding coding;  // what does not depend on the tensor
  // In the place of all that: another checkpoint, whose values count as the restored ones.
  std::shared_ptr<const Counterpart> counterpart;

  // The values per scale in a tensor of this size, at least 1 and at most the tensor.
  [[nodiscard]] Count block_length(Count elements, Count columns) const;
  [[nodiscard]] bool is_double_quantized() const {
    return coding.storage == math::ScaleStorage::double_quantized;
  }
};

// All that must be stored.
struct StoredSize {
  Count code_bytes = 0;
  Count blocks = 0;
  Count scale_bytes = 0;
  Count scale_groups = 0;  // double quantization: one float32 each, and one more for the offset

  [[nodiscard]] Count total() const {
    return code_bytes + scale_bytes + (scale_groups > 0 ? sizeof(float) * (scale_groups + 1) : 0);
  }
};

StoredSize stored_size(const Format& format, Count elements, Count columns);

struct CodeLevel {
  int code;
  float level;  // as a share of the block's absmax
};

// Every code that the encoder can give, in rising order.
std::vector<CodeLevel> code_levels(const Format& format);

}  // namespace quantscope
