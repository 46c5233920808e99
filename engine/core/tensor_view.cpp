#include "engine/core/tensor_view.h"

#include <fmt/core.h>

#include "engine/core/error.h"
#include "engine/core/tiled_reader.h"

namespace quantscope {

TensorView::TensorView(const TensorSource& source, std::size_t tensor, int axis)
    : source_(&source), tensor_(tensor), axis_(axis) {
  const TensorInfo& stored = info();
  if (stored.content != TensorInfo::Content::floats) {
    throw Error(fmt::format("tensor '{}' holds {}, which is not analysed", stored.name, stored.stored_type));
  }
  const auto rank = static_cast<int>(stored.shape.size());
  if (axis < 0 || (axis > 0 && axis >= rank)) {
    throw Error(fmt::format("tensor '{}' ({}) has no axis {}", stored.name, shape_text(stored.shape), axis));
  }
  for (int i = 0; i < rank; ++i) {
    const Count extent = stored.shape[static_cast<std::size_t>(i)];
    if (i < axis) {
      before_ *= extent;
    } else if (i == axis && rank > 1) {
      rows_ = extent;
    } else {
      after_ *= extent;
    }
  }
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
    read_strided({{rows_, after_}, {before_, rows_ * after_}, {after_, 1}}, size_of(info().dtype), positions,
                 read_storage, static_cast<std::byte*>(out));
  } else {
    source_->read(tensor_, positions, out);
  }
  source_->check_unchanged(tensor_);
}

}  // namespace quantscope
