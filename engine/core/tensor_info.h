#pragma once

#include <optional>
#include <string>
#include <vector>

#include <string_view>
#include "engine/core/dtype.h"

namespace quantscope {

using Shape = std::vector<Count>;

// Leaves room to multiply a count by any element size, and to add counts, without overflow.
constexpr Count kMaxElements = Count{1} << 56U;

// Returns the product of the extents, or nothing if it is above kMaxElements.
std::optional<Count> element_count(const Shape& shape);
// Returns a text such as "768x3072", or "scalar".
std::string shape_text(const Shape& shape);

// Every tensor of a source is of one of these kinds. Only `weight` and `unread` are the model's parameters,
// and an unread tensor is a weight whose values could not be decoded.
enum class TensorKind : std::uint8_t { weight, optimizer, buffer, unread };
std::string_view name_of(TensorKind kind);

// What is known about a tensor without reading its values.
struct TensorInfo {
  enum class Content : std::uint8_t { floats, not_floats, undecoded };

  std::string name;
  Shape shape;
  Content content = Content::floats;
  DType dtype = DType::f32;  // the type that TensorSource::read delivers, if it holds floats
  std::string stored_type;   // the type shown to the user, such as f32, i64 or bool
  Count elements = 0;
  Count bytes = 0;
  Shape strides;                     // counted in values; empty for row-major order
  std::string remark;                // why it is not analysed, if its type does not explain that
  bool has_packed_shape = false;     // whether it is unread, and `shape` is only that of its packed codes
  std::optional<Count> stack_index;  // its index, if it is one slice of a stack of experts

  TensorKind use = TensorKind::weight;  // weight, optimizer or buffer; kind() also considers the content
  // The parameter that optimizer state belongs to, if that is known, or the weight that a tied copy repeats.
  std::string owner;

  [[nodiscard]] TensorKind kind() const;
  [[nodiscard]] bool is_parameter() const {
    return kind() == TensorKind::weight || kind() == TensorKind::unread;
  }
  [[nodiscard]] bool is_tied_copy() const { return use == TensorKind::buffer && !owner.empty(); }
  [[nodiscard]] bool has_values() const { return content == Content::floats && elements > 0; }
};

// Describes a row-major float tensor. Throws if it would have more than kMaxElements values.
TensorInfo float_tensor_info(std::string name, Shape shape, DType dtype);

// Returns the name of the stack that a slice was cut from, or the tensor's own name if it is not a slice.
std::string stack_name(const TensorInfo& slice);
// Returns the length of a row when `axis` is the output axis. The tensor must not be empty.
inline Count columns_of(const TensorInfo& tensor, int axis) {
  return tensor.elements / (tensor.shape.size() > 1 ? tensor.shape[axis] : 1);
}
Shape row_major_strides(const Shape& shape);
// Returns the strides of values that lie with `axis` moved to the front, as packed values do.
Shape strides_by_rows(Shape shape, int axis);
// Stores the strides, or clears them if they amount to row-major order.
void set_strides(TensorInfo& tensor, Shape strides);
// Marks weights that are stored in a form that cannot be decoded. The remark tells the user why.
void mark_undecoded(TensorInfo& tensor, std::string remark);
// Marks a tensor that a model keeps but does not learn, such as a mask. The remark says what it is.
void mark_as_buffer(TensorInfo& tensor, std::string remark);
// Marks a second name for the weight `owner`, so that the weight counts once.
void mark_as_tied_copy(TensorInfo& tensor, const std::string& owner);

// Returns the reason why the tensor has no values to analyse, or an empty string if it has some.
std::string obstacle(const TensorInfo& tensor);

}  // namespace quantscope
