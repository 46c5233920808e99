// The command `selftest`.
#pragma once

#include "engine/analyses/context.h"

namespace quantscope {

struct SelfTestOptions {
  static constexpr const char* kCommand = "selftest";
  bool large = false;
  EngineOptions engine;  // The backend `auto` means all of them.

  OptionFields fields();
};

// A failed check, or a backend that cannot be used, gives a warning of the kind `failure`.
Result run_selftest(const SelfTestOptions& options, Context& context);

}  // namespace quantscope
