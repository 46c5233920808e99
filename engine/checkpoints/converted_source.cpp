#include "engine/checkpoints/converted_source.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/core/tensor_view.h"

namespace quantscope {

ConvertedSource::ConvertedSource(std::shared_ptr<const TensorSource> ours,
                                 std::shared_ptr<const TensorSource> theirs)
    : ours_(std::move(ours)), theirs_(std::move(theirs)), catalog_{.label = theirs_->catalog().label} {}

std::size_t ConvertedSource::add(std::size_t our_tensor, Counterpart counterpart) {
  const WeightPlace first = counterpart.parts.front();
  const bool is_alias = counterpart.parts.size() == 1 && counterpart.padding_rows == 0 &&
                        first.rows.size() == theirs_->catalog().tensors[first.tensor].shape.front() &&
                        (first.change == WeightChange::none || first.change == WeightChange::transposed);
  entries_.push_back({our_tensor, std::move(counterpart), is_alias});
  catalog_.tensors.push_back(describe(entries_.back()));
  return entries_.size() - 1;
}

TensorInfo ConvertedSource::describe(const Entry& entry) const {
  const std::vector<WeightPlace>& parts = entry.counterpart.parts;
  const std::vector<TensorInfo>& stored = theirs_->catalog().tensors;
  TensorInfo info = stored[parts.front().tensor];
  if (entry.is_alias) {
    Shape strides = info.strides.empty() ? row_major_strides(info.shape) : info.strides;
    if (parts.front().change == WeightChange::transposed) {
      std::ranges::reverse(strides);
    } else if (info.shape != entry.counterpart.shape) {
      // Axes of length 1 have come or gone around the only long one.
      const Count step = strides[std::ranges::max_element(info.shape) - info.shape.begin()];
      strides.assign(entry.counterpart.shape.size(), step);
    }
    info.shape = entry.counterpart.shape;
    set_strides(info, std::move(strides));
  } else {
    info.shape = entry.counterpart.shape;
    info.elements = element_count(info.shape).value_or(0);
    info.dtype = DType::f32;
    info.strides.clear();
  }
  info.bytes = 0;
  for (const WeightPlace& part : parts) {
    const TensorInfo& own = stored[part.tensor];
    if (part.tensor != parts.front().tensor) info.name += " + " + own.name;
    if (own.stored_type != stored[parts.front().tensor].stored_type)
      info.stored_type += " + " + own.stored_type;
    if (!entry.counterpart.is_tied && own.elements > 0) {
      const double share = static_cast<double>(part.rows.size()) / static_cast<double>(own.shape.front());
      info.bytes += static_cast<Count>(std::llround(share * static_cast<double>(own.bytes)));
    }
    if (!own.has_values()) {
      mark_undecoded(info, obstacle(own));
    } else if (part.change == WeightChange::paired_rows && part.head_rows == 0) {
      mark_undecoded(info,
                     "the number of heads is not given or does not fit, so its rows cannot be put in order");
    }
  }
  return info;
}

void ConvertedSource::read(std::size_t tensor, Range values, void* out) const {
  const auto& [our_tensor, counterpart, is_alias] = entries_[tensor];
  if (is_alias) return theirs_->read(counterpart.parts.front().tensor, values, out);
  const Count columns = catalog_.tensors[tensor].elements / counterpart.shape.front();
  auto* next = static_cast<float*>(out);
  Count first = 0;
  for (const WeightPlace& part : counterpart.parts) {
    const Count end = first + part.rows.size() * columns;
    if (const Range own{values.begin, std::min(values.end, end)}; !own.empty()) {
      read_part(part, columns, {own.begin - first, own.end - first}, next);
      next += own.size();
      values.begin = own.end;
    }
    first = end;
  }
  if (!values.empty()) std::ranges::copy(read_floats({*ours_, our_tensor}, values), next);
}

void ConvertedSource::read_part(const WeightPlace& part, Count columns, Range values, float* out) const {
  const TensorView view(*theirs_, part.tensor);
  const Naming our_naming = naming_of(ours_->catalog());
  const bool is_paired = part.change == WeightChange::paired_rows;
  while (!values.empty()) {
    const Count row = values.begin / columns;
    const Count column = values.begin % columns;
    const Count count = is_paired ? std::min(values.size(), columns - column) : values.size();
    const Count from =
        (part.rows.begin + (is_paired ? paired_row(row, part.head_rows, our_naming) : row)) * columns +
        column;
    if (view.info().dtype == DType::f32) {
      view.read({from, from + count}, out);
    } else {
      std::ranges::copy(read_floats(view, {from, from + count}), out);
    }
    if (part.change == WeightChange::plus_one)
      std::for_each_n(out, count,
                      [added = our_naming == Naming::gguf ? 1.0F : -1.0F](float& value) { value += added; });
    values.begin += count;
    out += count;
  }
}

void ConvertedSource::check_unchanged(std::size_t tensor) const {
  for (const WeightPlace& part : entries_[tensor].counterpart.parts) theirs_->check_unchanged(part.tensor);
}

}  // namespace quantscope
