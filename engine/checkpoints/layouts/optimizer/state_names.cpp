#include "engine/checkpoints/layouts/optimizer/state_names.h"

namespace quantscope {

StateName split_state_name(const std::string& name) {
  constexpr std::string_view kWrapper = ".__bnb_optimizer_quant_state__";
  const std::size_t dot = name.rfind('.');
  if (dot == std::string::npos) return {"", name};
  std::string entry = name.substr(0, dot);
  if (entry.ends_with(kWrapper)) entry.resize(entry.size() - kWrapper.size());
  return {std::move(entry), name.substr(dot + 1)};
}

}  // namespace quantscope
