#include "engine/compute/backends.h"

#include <fmt/core.h>

#include "engine/compute/cpu/cpu_backend.h"
#include "engine/compute/reference/reference_backend.h"
#include "engine/core/error.h"
#include "engine/core/text.h"

namespace quantscope {

const std::vector<std::string>& backend_names() {
  static const std::vector<std::string> names = {"auto", "cpu", "cuda", "reference"};
  return names;
}

const Backend& find_backend(std::string_view name) {
  if (name == "auto" || name == "cpu") return cpu_backend();
  if (name == "reference") return reference_backend();
  if (name == "cuda") throw Error("backend 'cuda' is unavailable: this build has no CUDA kernels");
  throw Error(fmt::format("unknown backend '{}'; the backends are {}", name, join_as_prose(backend_names())));
}

std::vector<const Backend*> tuned_backends() {
  return {&cpu_backend()};
}

std::string card_name() {
  return {};
}

}  // namespace quantscope
