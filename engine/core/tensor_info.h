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
  Shape strides;                     // in stored values; empty where they lie in row-major order
  std::string remark;                // why it is not analysed, where its type does not say so
  Count scale_bytes = 0;             // of the companion that its values are multiplied by
  std::optional<Count> stack_index;  // of a slice of a stack of experts

  [[nodiscard]] bool is_part() const { return content == Content::not_floats && !remark.empty(); }
  [[nodiscard]] bool has_values() const { return content == Content::floats && elements > 0; }
};

TensorInfo float_tensor_info(std::string name, Shape shape, DType dtype);

// Of a slice, that of its stack; of any other tensor, its own.
std::string stack_name(const TensorInfo& slice);
// The length of a row along that output axis, of a tensor that is not empty.
inline Count columns_of(const TensorInfo& tensor, int axis) {
  return tensor.elements / (tensor.shape.size() > 1 ? tensor.shape[axis] : 1);
}
Shape row_major_strides(const Shape& shape);
void set_strides(TensorInfo& tensor, Shape strides);
// Weights in a form that is not read as numbers.
void mark_undecoded(TensorInfo& tensor, std::string remark);
// What belongs to another tensor, such as its scales, and is no weight itself.
void mark_as_part(TensorInfo& tensor, std::string remark);

// Why it has no values to analyse, or nothing.
std::string obstacle(const TensorInfo& tensor);

}  // namespace quantscope
