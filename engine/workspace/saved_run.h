// A finished run, whole, so that its page can draw it again without running it.
#pragma once

#include <variant>

#include "engine/analyses/adam/adam_comparison.h"
#include "engine/analyses/benchmark/benchmark.h"
#include "engine/analyses/gradients/ste_training.h"
#include "engine/io/json/json_fields.h"

namespace quantscope {

struct SavedRun {
  std::variant<TrainingResult, AdamResult, BenchmarkRows> data;
};

Json run_json(const SavedRun& run);
// Of that page. Throws unless it has all that the tables and the charts rely on.
SavedRun read_run(const std::string& page, const JsonFields& fields);

}  // namespace quantscope
