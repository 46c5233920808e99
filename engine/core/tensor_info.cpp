#include "engine/core/tensor_info.h"

#include <fmt/core.h>

#include <algorithm>

#include <array>
#include "engine/core/error.h"
#include "engine/core/text.h"

namespace quantscope {

std::string_view name_of(TensorKind kind) {
  constexpr std::array kNames = {"weight", "optimizer", "buffer", "unread"};
  return kNames[static_cast<std::size_t>(kind)];
}

TensorKind TensorInfo::kind() const {
  if (use != TensorKind::weight || content == Content::floats) return use;
  return content == Content::undecoded ? TensorKind::unread : TensorKind::buffer;
}

std::optional<Count> element_count(const Shape& shape) {
  if (std::find(shape.begin(), shape.end(), 0) != shape.end()) return 0;
  Count product = 1;
  for (const Count extent : shape) {
    if (extent > kMaxElements / product) return std::nullopt;
    product *= extent;
  }
  return product;
}

std::string shape_text(const Shape& shape) {
  std::vector<std::string> extents;
  extents.reserve(shape.size());
  for (const Count extent : shape) extents.push_back(std::to_string(extent));
  return shape.empty() ? "scalar" : join(extents, "x");
}

TensorInfo float_tensor_info(std::string name, Shape shape, DType dtype) {
  const auto elements = element_count(shape);
  if (!elements) throw Error(fmt::format("tensor '{}': shape {} overflows", name, shape_text(shape)));
  return {.name = std::move(name),
          .shape = std::move(shape),
          .dtype = dtype,
          .stored_type = std::string(name_of(dtype)),
          .elements = *elements,
          .bytes = *elements * size_of(dtype)};
}

std::string stack_name(const TensorInfo& slice) {
  if (!slice.stack_index) return slice.name;
  return slice.name.substr(0, slice.name.rfind('.'));
}

Shape row_major_strides(const Shape& shape) {
  Shape strides(shape.size());
  for (Count axis = shape.size(), stride = 1; axis-- > 0; stride *= shape[axis]) strides[axis] = stride;
  return strides;
}

Shape strides_by_rows(Shape shape, int axis) {
  std::rotate(shape.begin(), shape.begin() + axis, shape.begin() + axis + 1);
  Shape strides = row_major_strides(shape);
  std::rotate(strides.begin(), strides.begin() + 1, strides.begin() + axis + 1);
  return strides;
}

void set_strides(TensorInfo& tensor, Shape strides) {
  const Shape plain = row_major_strides(tensor.shape);
  for (std::size_t axis = 0; axis < plain.size(); ++axis) {
    if (tensor.shape[axis] == 1) strides[axis] = plain[axis];
  }
  tensor.strides = strides == plain ? Shape() : std::move(strides);
}

void mark_undecoded(TensorInfo& tensor, std::string remark) {
  tensor.content = TensorInfo::Content::undecoded;
  tensor.remark = std::move(remark);
}

void mark_as_buffer(TensorInfo& tensor, std::string remark) {
  tensor.use = TensorKind::buffer;
  tensor.remark = std::move(remark);
}

void mark_as_tied_copy(TensorInfo& tensor, const std::string& owner) {
  mark_as_buffer(tensor, "tied to " + owner + ", which counts once");
  tensor.owner = owner;
}

std::string obstacle(const TensorInfo& tensor) {
  if (tensor.has_values()) return "";
  if (!tensor.remark.empty()) return tensor.remark;
  if (tensor.content == TensorInfo::Content::not_floats) return "not a float";
  if (tensor.content == TensorInfo::Content::undecoded) return tensor.stored_type + " is not decoded";
  return tensor.elements == 0 ? "empty" : "";
}

}  // namespace quantscope
