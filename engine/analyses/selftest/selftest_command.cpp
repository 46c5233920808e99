#include "engine/analyses/selftest/selftest_command.h"

#include <algorithm>

#include "engine/analyses/selftest/self_test.h"
#include "engine/core/text.h"

namespace quantscope {

OptionFields SelfTestOptions::fields() {
  return OptionFields{
             option(large, "large", "", "Also tensors of more than 2^31 values, which take up to 22 GB")} +
         engine.fields();
}

Result run_selftest(const SelfTestOptions& options, Context& context) {
  context.start();
  const std::vector<CheckResult> checks = run_self_test(
      {options.engine.backend, static_cast<int>(options.engine.threads.value_or(0)), options.large},
      context.control);
  const auto count_of = [&](CheckResult::Status status) {
    return static_cast<Count>(std::ranges::count(checks, status, &CheckResult::status));
  };
  Result result{.tables = {{"selftest", invocation_of(options), self_test_table(checks)}}};
  if (const Count failures = count_of(CheckResult::Status::failed); failures > 0) {
    result.warnings = {{NoticeKind::failure, counted(failures, "check") + " failed"}};
  } else if (count_of(CheckResult::Status::passed) == 0) {
    result.warnings = {{NoticeKind::failure,
                        "backend '" + options.engine.backend + "' is unavailable: " + checks.front().detail}};
  } else {
    result.finding = counted(count_of(CheckResult::Status::passed), "check") + " passed, and none failed.";
  }
  return result;
}

}  // namespace quantscope
