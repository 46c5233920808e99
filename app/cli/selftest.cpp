#include <algorithm>

#include "app/cli/common_options.h"
#include "app/cli/output.h"
#include "app/cli/progress_line.h"
#include "engine/analyses/selftest/self_test.h"
#include "engine/core/error.h"
#include "engine/core/text.h"

namespace quantscope::cli {
namespace {

void selftest(const Arguments& arguments) {
  const SelfTestRequest options{arguments.text("--backend", "auto"), threads_from(arguments),
                                arguments.has("--large")};
  const Output output(arguments, {});
  const std::vector<CheckResult> results =
      run_self_test(options, {arguments.interrupt(), terminal_progress()});
  output.write(self_test_table(results));
  const auto count_of = [&](CheckResult::Status status) {
    return static_cast<Count>(std::ranges::count(results, status, &CheckResult::status));
  };
  if (const Count failures = count_of(CheckResult::Status::failed); failures > 0)
    throw Error(counted(failures, "check") + " failed");
  if (count_of(CheckResult::Status::passed) == 0) {
    throw Error("backend '" + options.backend + "' is unavailable: " + results.front().detail);
  }
  output.remark(counted(count_of(CheckResult::Status::passed), "check") + " passed, and none failed.");
}

}  // namespace

Command selftest_command() {
  return {"selftest",
          "Hold every backend, or the one named, to the reference",
          {{{"--large", Parameter::Kind::flag, "",
             "Also tensors of more than 2^31 values, which take up to 22 GB"}},
           engine_parameters(),
           output_parameters()},
          {"--csv checks.csv", "--backend cuda --large"},
          selftest};
}

}  // namespace quantscope::cli
