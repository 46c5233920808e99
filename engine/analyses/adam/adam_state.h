// Measures the error that each optimizer's codecs would add to the saved moments of a real optimizer.
#pragma once

#include <memory>

#include "engine/analyses/adam/moment_pairs.h"
#include "engine/analyses/adam/moment_picture.h"
#include "engine/backends/execution.h"
#include "engine/results/table.h"

namespace quantscope {

// The errors of one round trip through the codecs: in m, in v, and in the update m / (sqrt(v) + epsilon).
struct CodecSums {
  struct OfValue {
    double signal = 0;  // the sum of the squared originals
    double noise = 0;   // the sum of the squared errors
  };

  OfValue m;
  OfValue v;
  OfValue update;
  double largest_update = 0;
  double largest_coded_update = 0;
  Count counted = 0;  // the values with a finite m and a finite v that is not negative
  Count lost_v = 0;   // the positive v that were stored as zero

  void merge(const CodecSums& other);
  // Each of these metrics is empty if no value was counted.
  [[nodiscard]] std::optional<double> m_rms() const;
  [[nodiscard]] std::optional<double> v_rms() const;
  [[nodiscard]] std::optional<double> m_sqnr_db() const;
  [[nodiscard]] std::optional<double> v_sqnr_db() const;
  [[nodiscard]] std::optional<double> v_zero_share() const;
  [[nodiscard]] std::optional<double> update_error() const;
  [[nodiscard]] std::optional<double> max_update_ratio() const;
};

// The errors of one pair of moment tensors.
struct PairResult {
  MomentPair pair;
  std::vector<CodecSums> sums;  // one for each optimizer

  // Returns the relative error of the update, or of v if there is no m. It is empty if no value was counted.
  [[nodiscard]] std::optional<double> risk(std::size_t optimizer) const;
};

// The errors of every pair of moments in a source.
struct StateResult {
  std::shared_ptr<const TensorSource> source;
  std::vector<Optimizer> optimizers;
  std::vector<PairResult> pairs;
  std::string backend;

  // Returns the pairs from the most at risk to the least.
  [[nodiscard]] std::vector<const PairResult*> by_risk(std::size_t optimizer) const;
};

// Says which codecs to try. Only the include and exclude rules apply.
struct StateRequest {
  std::vector<Optimizer> optimizers;
  double epsilon = AdamSettings().epsilon;
  Rules rules;
};

// Returns whether the values of both of the pair's tensors can be read.
bool has_moments(const Catalog& catalog, const MomentPair& pair);

// Returns the usual optimizers except the 32-bit baseline.
std::vector<Optimizer> coded_optimizers();

// Throws if the source has no pair of moments that the rules keep.
StateResult analyze_state(const std::shared_ptr<const TensorSource>& source, const StateRequest& options,
                          Execution& execution);
// Reads one pair again, to set its magnitudes beside the optimizers' levels.
MomentPicture picture_of_pair(const TensorSource& source, const MomentPair& pair,
                              const std::vector<Optimizer>& optimizers, Execution& execution);

// The first has a row for each pair and optimizer, and the summary one for each optimizer.
Table state_table(const StateResult& result);
Table state_summary_table(const StateResult& result);
// Returns a line for each optimizer and one on what they rest on, or a single one if no moment is finite.
std::vector<std::string> state_findings(const StateResult& result);
Notices state_warnings(const StateResult& result);

}  // namespace quantscope
