// Checks the backends against known values and against the reference backend.
#pragma once

#include <string>
#include <vector>

#include "engine/core/job_control.h"
#include "engine/results/table.h"

namespace quantscope {

// Says what to check. `large` adds the checks on more than 2^31 values, which need several gigabytes.
struct SelfTestRequest {
  std::string backend = "auto";  // here, "auto" means every backend
  int threads = 0;
  bool large = false;
};

// The outcome of one check on one backend. `detail` says why it failed or could not run.
struct CheckResult {
  enum class Status : std::uint8_t { passed, failed, unavailable };
  std::string backend;
  std::string device;
  std::string check;
  Status status = Status::passed;
  std::string detail;
};

// The cpu backend is checked on every vector target that the processor has.
std::vector<CheckResult> run_self_test(const SelfTestRequest& options, const JobControl& control);
Table self_test_table(std::vector<CheckResult> results);

}  // namespace quantscope
