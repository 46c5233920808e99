// Python's tensors, as a source that the engine reads during one call.
#pragma once

#include <nanobind/ndarray.h>

#include <list>

#include "app/python/calls.h"
#include "engine/checkpoints/memory_checkpoint.h"

namespace quantscope::python {

// It keeps the arrays alive. A result keeps only the catalog of its source, so that it holds no model's
// memory.
class LentSource {
 public:
  // Takes a Source of _sources.py. The GIL must be held, here and when it is destroyed.
  explicit LentSource(nb::handle described);

  // This may run without the GIL. The source's values can be read only while this object lives.
  [[nodiscard]] std::shared_ptr<const TensorSource> open() const { return open_memory(model_); }
  [[nodiscard]] const std::string& label() const { return model_.label; }

 private:
  using HostArray = nb::ndarray<nb::ro, nb::device::cpu>;

  std::function<std::shared_ptr<const void>()> copier(nb::handle fetch, const MemoryTensor& tensor) const;

  nb::object described_;
  MemoryModel model_;
  std::shared_ptr<std::list<HostArray>> arrays_ = std::make_shared<std::list<HostArray>>();
};

}  // namespace quantscope::python
