#include "engine/analyses/selftest/self_test.h"

#include <array>

#include "engine/analyses/columns.h"
#include "engine/backends/cpu/cpu_backend.h"
#include "engine/backends/cuda/cuda_backend.h"
#include "engine/backends/reference/reference_backend.h"
#include "engine/core/error.h"
#include "engine/devices/self_check.h"
#include "engine/devices/training_checks.h"

#include "engine/core/text.h"

namespace quantscope {
namespace {

using enum CheckResult::Status;

CheckResult run_check(const Check& check, const Backend& backend, int threads, const JobControl& control) {
  CheckResult result{backend.name(), backend.description(), check.name};
  try {
    Execution execution(backend, threads, {control.stop});
    result.detail = check.run(execution);
  } catch (const Error& failure) {
    result.detail = failure.what();
  }
  result.status = result.detail.empty() ? passed : failed;
  return result;
}

}  // namespace

std::vector<CheckResult> run_self_test(const SelfTestRequest& options, const JobControl& control) {
  const auto wants = [&](const char* name) { return options.backend == "auto" || options.backend == name; };
  using BackendList = std::vector<const Backend*>;
  std::vector<std::pair<BackendList, Check>> plan;
  std::vector<CheckResult> not_run;
  const auto add = [&](const BackendList& alike, bool large) {
    const Backend& backend = *alike.front();
    plan.emplace_back(alike, known_values_check());
    for (const Check& check : kernel_checks()) plan.emplace_back(alike, check);
    for (const Check& check : comparison_checks(backend)) plan.emplace_back(alike, check);
    if (!large) return;
    for (const Check& check : {large_tensor_check(), large_training_check()}) {
      if (backend.free_memory() >= check.bytes_needed) {
        plan.emplace_back(BackendList{&backend}, check);
      } else {
        not_run.push_back({backend.name(), backend.description(), check.name, unavailable,
                           "it needs " + short_bytes(check.bytes_needed) + " of free memory"});
      }
    }
  };
  if (wants("reference")) plan.emplace_back(BackendList{&reference_backend()}, known_values_check());
  BackendList targets;
  for (const auto& target : cpu_backends_by_target()) targets.push_back(target.get());
  if (wants("cpu")) add(targets, options.large);
  // The GPU is opened directly, so that it is examined even if it failed the check before its first use.
  std::unique_ptr<Backend> gpu;
  try {
    if (wants("cuda")) add({(gpu = open_cuda_backend()).get()}, options.large);
  } catch (const Error& failure) {
    not_run.push_back({"cuda", "", "all", unavailable, failure.what()});
  }

  std::vector<CheckResult> results;
  for (std::size_t i = 0; i < plan.size(); ++i) {
    const Check check = std::move(plan[i].second);  // moved, so that its cached reference results are freed
    for (const Backend* backend : plan[i].first)
      results.push_back(run_check(check, *backend, options.threads, control));
    if (control.progress) control.progress(static_cast<double>(i + 1) / static_cast<double>(plan.size()));
  }
  results.insert(results.end(), not_run.begin(), not_run.end());
  return results;
}

Table self_test_table(std::vector<CheckResult> results) {
  static constexpr std::array kStatusNames = {"passed", "failed", "unavailable"};
  using Row = const CheckResult&;
  Table table = make_table<CheckResult>(
      std::move(results),
      {{column("backend"), [](Row row) { return row.backend; }},
       {column("device"), [](Row row) { return row.device; }},
       {column("check"), [](Row row) { return row.check; }},
       {column("status"), [](Row row) { return kStatusNames[static_cast<std::size_t>(row.status)]; }},
       {column("detail"), [](Row row) { return row.detail; }}});
  for (Column& shown : table.columns) shown.detail = false;
  return table;
}

}  // namespace quantscope
