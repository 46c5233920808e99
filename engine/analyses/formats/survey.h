// Formats side by side: the error of each against all that it must store.
#pragma once

#include "engine/analyses/formats/error_grid.h"
#include "engine/core/notice.h"

namespace quantscope {

constexpr double kGaussianDbPerBit = 6.02;

struct SurveyPoint {
  Format format;
  StoredSize size;         // of the tensors that it holds
  Count kept_bytes = 0;    // of those that no format is asked to
  Count unheld_bytes = 0;  // of those that it cannot hold, at their source size
  Count elements = 0;
  double covered_share = 0;
  std::optional<double> sqnr_db;
  std::optional<WeightedError> weighted;  // of the tensors that importance covers
  const TensorInfo* worst = nullptr;
  std::optional<double> worst_sqnr_db;
  bool holds_all = true;    // that have values
  bool joins_axes = false;  // of some tensor
  bool is_preview = false;
  bool is_best = false;  // no other that holds all is both as small and as exact
  bool is_best_weighted = false;

  [[nodiscard]] Count bytes() const { return size.total() + kept_bytes + unheld_bytes; }
  [[nodiscard]] double bits() const { return bits_per_weight(bytes(), elements).value_or(0); }
};

struct Survey {
  std::shared_ptr<const TensorSource> source;
  std::vector<SurveyPoint> points;  // of the formats that have a figure so far, from the smallest up
  std::size_t awaited = 0;          // formats that have none yet
  Notices notes;
  std::string backend;
  bool has_importance = false;

  [[nodiscard]] bool is_final() const;
};

// With `common_only`, the tensors that some format cannot hold are left out for all.
Survey survey_of(const ErrorGrid& grid, bool common_only);
Table survey_table(const Survey& survey);
std::string survey_finding(const Survey& survey);

// Names a deployed format of about that one's size with less than half of its error, if there is one.
std::string remedy_statement(const Survey& survey, const Format& format);

}  // namespace quantscope
