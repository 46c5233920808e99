#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/core/dtype.h"

namespace quantscope {

using Shape = std::vector<Count>;

// Leaves room to multiply a count by any element size, and to add counts, without overflow.
constexpr Count kMaxElements = Count{1} << 56U;

// Empty when the product is above kMaxElements.
std::optional<Count> element_count(const Shape& shape);
// "768x3072", or "scalar"
std::string shape_text(const Shape& shape);

struct TensorInfo {
  enum class Content : std::uint8_t { floats, not_floats, undecoded };

  std::string name;
  Shape shape;
  Content content = Content::floats;
  DType dtype = DType::f32;  // of what TensorSource::read delivers; only for floats
  std::string stored_type;   // as listed: f32, i64, bool...
  Count elements = 0;
  Count bytes = 0;

  [[nodiscard]] bool has_values() const { return content == Content::floats && elements > 0; }
};

TensorInfo float_tensor_info(std::string name, Shape shape, DType dtype);

}  // namespace quantscope
