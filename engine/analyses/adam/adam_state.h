// What each codec would do to real optimizer state.
#pragma once

#include <memory>

#include "engine/analyses/adam/moment_pairs.h"
#include "engine/analyses/adam/moment_picture.h"
#include "engine/backends/execution.h"
#include "engine/results/table.h"

namespace quantscope {

// With the update u = m / (sqrt(v) + epsilon).
struct CodecSums {
  struct OfValue {
    double signal = 0;
    double noise = 0;
  };

  OfValue m;
  OfValue v;
  OfValue update;
  double largest_update = 0;
  double largest_coded_update = 0;
  Count counted = 0;  // the values with a finite m and a finite v that is not negative
  Count lost_v = 0;

  void merge(const CodecSums& other);
  // Empty where they are not defined.
  [[nodiscard]] std::optional<double> m_sqnr_db() const;
  [[nodiscard]] std::optional<double> v_sqnr_db() const;
  [[nodiscard]] std::optional<double> v_zero_share() const;
  [[nodiscard]] std::optional<double> update_error() const;
  [[nodiscard]] std::optional<double> max_update_ratio() const;
};

struct PairResult {
  MomentPair pair;
  std::vector<CodecSums> sums;  // for each optimizer
};

struct StateResult {
  std::shared_ptr<const TensorSource> source;
  std::vector<Optimizer> optimizers;
  std::vector<PairResult> pairs;
  std::string backend;
};

struct StateRequest {
  std::vector<Optimizer> optimizers;
  double epsilon = AdamSettings().epsilon;
  Rules rules;
};

// Returns whether the values of both of the pair's tensors can be read.
bool has_moments(const Catalog& catalog, const MomentPair& pair);

// All but the 32-bit one.
std::vector<Optimizer> coded_optimizers();

// Throws when the source has no moments.
StateResult analyze_state(const std::shared_ptr<const TensorSource>& source, const StateRequest& options,
                          Execution& execution);
MomentPicture picture_of_pair(const TensorSource& source, const MomentPair& pair,
                              const std::vector<Optimizer>& optimizers, Execution& execution);

Table state_table(const StateResult& result);
// One for each optimizer.
std::vector<std::string> state_findings(const StateResult& result);

}  // namespace quantscope
