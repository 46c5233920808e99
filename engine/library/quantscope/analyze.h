// The command `analyze` with typed options and rows. run.h runs any command. Later versions only add to this
// header.
#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace quantscope {

// Each means what the option of `quantscope-cli analyze` does.
struct AnalyzeOptions {
  std::vector<std::string> formats;  // specs; none gives that command's defaults
  std::vector<std::string> include;
  std::vector<std::string> exclude;
  std::vector<std::string> keep;
  std::vector<std::string> axes;  // GLOB=N
  std::string importance;
  std::string backend = "auto";
  int threads = 0;  // one for each core
  std::stop_token stop;
};

// One tensor under one format. The members are named after that command's columns.
struct AnalyzedTensor {
  std::string tensor;
  std::string format;
  std::string status;
  std::vector<std::uint64_t> shape;
  std::uint64_t elements = 0;
  std::uint64_t bytes = 0;
  bool kept = false;
  std::optional<double> mse;
  std::optional<double> max_abs_error;
  std::optional<double> sqnr_db;
  std::optional<double> weighted_sqnr_db;
};

struct Analysis {
  std::vector<AnalyzedTensor> rows;
  std::vector<std::string> notes;  // on how the source was read; show them to your user
  std::string backend;
};

// Blocks until it is done. Bad input throws a std::runtime_error that names the cause, and a stop throws
// another std::exception.
Analysis analyze(const std::string& source, const AnalyzeOptions& options = {});

}  // namespace quantscope
