#include "engine/calibration/methods/method.h"

#include <algorithm>

namespace quantscope {

const std::vector<std::string>& method_names() {
  static const std::vector<std::string> names = {"nearest", "weighted", "awq", "gptq"};
  return names;
}

const std::string& name_of(Method method) {
  return method_names()[static_cast<std::size_t>(method)];
}

Method method_named(const std::string& name) {
  return static_cast<Method>(std::ranges::find(method_names(), name) - method_names().begin());
}

bool can_be_calibrated(const Format& format) {
  const bool is_wide_float = format.coding().family == math::Family::minifloat && format.bits() > 4;
  return !is_wide_float && !format.has_fitted_levels() && format.rotation == 1;
}

}  // namespace quantscope
