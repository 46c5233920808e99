#include "app/python/lent_source.h"

namespace quantscope::python {

LentSource::LentSource(nb::handle described)
    : described_(nb::borrow(described)),
      model_{.label = engine_text(described.attr("label")),
             .config = engine_text(described.attr("config")),
             .origin = engine_text(described.attr("origin"))} {
  for (const nb::handle given : described.attr("tensors")) {
    MemoryTensor& tensor = model_.tensors.emplace_back(
        MemoryTensor{.name = engine_text(given.attr("name")),
                     .type = engine_text(given.attr("type")),
                     .unread_because = engine_text(given.attr("unread_because"))});
    for (const nb::handle extent : given.attr("shape")) tensor.shape.push_back(nb::cast<Count>(extent));
    if (const nb::object array = given.attr("array"); !array.is_none()) {
      const HostArray& values = arrays_->emplace_back(nb::cast<HostArray>(array, false));
      tensor.data = values.data();
      for (std::size_t axis = 0; axis < values.ndim(); ++axis) tensor.strides.push_back(values.stride(axis));
    } else if (const nb::object fetch = given.attr("fetch"); !fetch.is_none()) {
      tensor.data = PyLong_AsVoidPtr(nb::object(given.attr("address")).ptr());
      for (const nb::handle stride : given.attr("strides"))
        tensor.strides.push_back(nb::cast<std::int64_t>(stride));
      tensor.copy_to_host = copier(fetch);
    }
  }
}

// A copy ends when the engine lets go of it, or else with this object. The GIL guards the list.
std::function<std::shared_ptr<const void>()> LentSource::copier(nb::handle fetch) const {
  return [fetch, weak = std::weak_ptr(arrays_)]() -> std::shared_ptr<const void> {
    const nb::gil_scoped_acquire acquired;
    const auto arrays = weak.lock();
    if (!arrays) throw Error("the tensors are no longer in memory");
    const auto place = arrays->insert(arrays->end(), nb::cast<HostArray>(fetch(), false));
    return {place->data(), [weak, place](const void*) {
              if (weak.expired()) return;
              const nb::gil_scoped_acquire again;
              weak.lock()->erase(place);
            }};
  };
}

}  // namespace quantscope::python
