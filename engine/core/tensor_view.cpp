#include "engine/core/tensor_view.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/core/error.h"

namespace quantscope {
namespace {

std::vector<StridedAxis> without_needless_axes(const std::vector<StridedAxis>& axes) {
  std::vector<StridedAxis> needed;
  for (const StridedAxis& axis : axes) {
    if (axis.extent == 0) return {};
    if (axis.extent == 1) continue;
    if (!needed.empty() && needed.back().stride == axis.stride * axis.extent) {
      needed.back() = {needed.back().extent * axis.extent, axis.stride};
    } else {
      needed.push_back(axis);
    }
  }
  if (needed.size() == 1 && needed[0].stride == 1) needed.clear();
  return needed;
}

}  // namespace

TensorView::TensorView(const TensorSource& source, std::size_t tensor, int axis)
    : source_(&source), tensor_(tensor), axis_(axis) {
  const TensorInfo& stored = info();
  if (stored.content != TensorInfo::Content::floats) {
    throw Error(fmt::format("tensor '{}' ({}) is not analysed: {}", stored.name, stored.stored_type,
                            obstacle(stored)));
  }
  const auto rank = static_cast<int>(stored.shape.size());
  if (axis < 0 || (axis > 0 && axis >= rank)) {
    throw Error(fmt::format("tensor '{}' ({}) has no axis {}", stored.name, shape_text(stored.shape), axis));
  }
  const Shape strides = stored.strides.empty() ? row_major_strides(stored.shape) : stored.strides;
  std::vector<StridedAxis> axes;
  for (int i = 0; i < rank; ++i) {
    const Count extent = stored.shape[static_cast<std::size_t>(i)];
    axes.insert(i == axis ? axes.begin() : axes.end(), {extent, strides[static_cast<std::size_t>(i)]});
    if (i < axis) {
      before_ *= extent;
    } else if (i == axis && rank > 1) {
      rows_ = extent;
    } else {
      after_ *= extent;
    }
  }
  strided_axes_ = without_needless_axes(axes);
}

TensorView TensorView::in_stored_order() const {
  TensorView stored(*source_, tensor_, 0);
  std::ranges::sort(stored.strided_axes_, std::greater(), &StridedAxis::stride);
  stored.strided_axes_ = without_needless_axes(stored.strided_axes_);
  return stored;
}

Shape TensorView::index_at(Count position) const {
  const Count row = position / columns();
  const Count column = position % columns();
  Count stored = (column / after_ * rows_ + row) * after_ + column % after_;
  Shape index = info().shape;
  for (std::size_t i = index.size(); i-- > 0;) {
    const Count extent = index[i];
    index[i] = stored % extent;
    stored /= extent;
  }
  return index;
}

void TensorView::read(Range positions, void* out, const std::stop_token& stop) const {
  if (is_strided()) {
    const auto read_storage = [&](Range stored, std::byte* to) {
      if (stop.stop_requested()) throw Cancelled();
      source_->read(tensor_, stored, to);
    };
    read_strided(strided_axes_, size_of(info().dtype), positions, read_storage, static_cast<std::byte*>(out));
  } else {
    source_->read(tensor_, positions, out);
  }
  source_->check_unchanged(tensor_);
}

std::vector<float> read_all_floats(const TensorView& view) {
  return read_floats(view, {0, view.size()});
}

std::vector<float> read_floats(const TensorView& view, Range positions, const std::stop_token& stop) {
  if (positions.empty()) return {};
  std::vector<double> stored(positions.size());
  std::vector<float> values(positions.size());
  view.read(positions, stored.data(), stop);
  convert_to_float({stored.data(), view.info().dtype, positions.size()}, values.data());
  return values;
}

}  // namespace quantscope
