#pragma once

#include <string>
#include <vector>

#include "engine/core/job_control.h"
#include "engine/results/table.h"

namespace quantscope {

struct SelfTestRequest {
  std::string backend = "auto";  // which here means all
  int threads = 0;
  bool large = false;
};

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
