// The measurements behind `evaluate`.
#pragma once

#include "engine/analyses/quality/evaluate_command.h"
#include "engine/analyses/quality/score_summary.h"
#include "engine/analyses/quality/weight_groups.h"
#include "engine/checkpoints/coverage.h"

namespace quantscope {

struct Evaluated {
  std::string label;             // the spec or the path, as it was typed
  std::string name;              // the same, but short enough for a chart
  std::string key;               // of its colour
  std::optional<Method> method;  // empty for the original and for other checkpoints
  Count bytes = 0;
  Count elements = 0;
  // Of the weights that a format was meant for. Those whose rows it cannot hold stay as they are.
  Coverage coverage;
  std::vector<NamedGroup> groups;
  bool shares_errors = false;  // whether its method lets one group make up for another
  VariantScores scores;
  ScoreSummary summary;
  std::vector<ScoreSummary> group_summaries;

  [[nodiscard]] double bits() const { return 8 * static_cast<double>(bytes) / static_cast<double>(elements); }
  [[nodiscard]] double covered_share() const { return coverage.share().value_or(1); }
  [[nodiscard]] bool is_partial() const { return coverage.is_partial(); }
  [[nodiscard]] double kl_of_groups() const;
  // Returns whether the groups' errors largely cancel in the whole, so that they say nothing about it.
  [[nodiscard]] bool groups_cancel() const { return shares_errors || kl_of_groups() > 3 * summary.kl; }
};

struct Evaluation {
  std::shared_ptr<const LanguageModel> model;
  std::vector<Evaluated> rows;  // The original comes first, and the candidates follow.
  TextWindows windows;
  Words texts;  // of the windows' tokens, if they were asked for
  std::string backend;
  Notices warnings;
  Notices notes;

  [[nodiscard]] std::span<const Evaluated> candidates() const { return std::span(rows).subspan(1); }
  // Returns the index among the windows' tokens of the token that a score is of.
  [[nodiscard]] Count predicted_token(std::size_t score) const;
};

Evaluation evaluate_candidates(const EvaluateOptions& options, Context& context);

}  // namespace quantscope
