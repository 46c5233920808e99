#include "app/python/lent_source.h"

#include <algorithm>

namespace quantscope::python {
namespace {

// The engine reads as many bytes as the description says, so the array must agree with it.
template <class Array>
Array checked(Array array, const MemoryTensor& tensor) {
  const std::optional<StoredType> type = stored_type_named(tensor.type);
  if (!type || type->size != array.itemsize() ||
      !std::equal(tensor.shape.begin(), tensor.shape.end(), array.shape_ptr(),
                  array.shape_ptr() + array.ndim()))
    throw Error(tensor.name + ": its DLPack form has another shape or type than it claims");
  return array;
}

}  // namespace

LentSource::LentSource(nb::handle described)
    : described_(nb::borrow(described)),
      model_{.label = engine_text(described.attr("label")),
             .config = engine_text(described.attr("config")),
             .origin = engine_text(described.attr("origin"))} {
  for (const nb::handle given : described.attr("tensors")) {
    MemoryTensor& tensor = model_.tensors.emplace_back(
        MemoryTensor{.name = engine_text(given.attr("name")),
                     .type = engine_text(given.attr("type")),
                     .unread_because = engine_text(given.attr("unread_because")),
                     .is_optimizer_state = nb::cast<bool>(given.attr("is_optimizer_state"))});
    for (const nb::handle extent : given.attr("shape")) tensor.shape.push_back(nb::cast<Count>(extent));
    if (const nb::object array = given.attr("array"); !array.is_none()) {
      const HostArray& values = arrays_->emplace_back(checked(nb::cast<HostArray>(array, false), tensor));
      tensor.data = values.data();
      tensor.strides.assign(values.stride_ptr(), values.stride_ptr() + values.ndim());
    } else if (const nb::object fetch = given.attr("fetch"); !fetch.is_none()) {
      tensor.copy_to_host = copier(fetch, tensor);
      tensor.data = PyLong_AsVoidPtr(nb::object(given.attr("address")).ptr());
      for (const nb::handle stride : given.attr("strides"))
        tensor.strides.push_back(nb::cast<std::int64_t>(stride));
    }
  }
}

// A copy ends when the engine lets go of it, or else with this object. The GIL guards the list.
std::function<std::shared_ptr<const void>()> LentSource::copier(nb::handle fetch,
                                                                const MemoryTensor& tensor) const {
  return [fetch, tensor, weak = std::weak_ptr(arrays_)]() -> std::shared_ptr<const void> {
    const nb::gil_scoped_acquire acquired;
    const auto arrays = weak.lock();
    if (!arrays) throw Error("the tensors are no longer in memory");
    const auto place = arrays->insert(arrays->end(), checked(nb::cast<HostArray>(fetch(), false), tensor));
    return {place->data(), [weak, place](const void*) {
              const nb::gil_scoped_acquire again;
              if (const auto all = weak.lock()) all->erase(place);
            }};
  };
}

}  // namespace quantscope::python
