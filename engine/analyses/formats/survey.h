// Compares formats by their error and their total stored size.
#pragma once

#include "engine/analyses/formats/error_grid.h"
#include "engine/checkpoints/coverage.h"
#include "engine/core/notice.h"

namespace quantscope {

// The highest SQNR per bit, in decibels, that any format can reach on Gaussian values.
constexpr double kGaussianDbPerBit = 6.02;

// One format's totals over the surveyed tensors.
struct SurveyPoint {
  Format format;
  StoredSize size;         // of the tensors that the format holds
  Count kept_bytes = 0;    // of the tensors that are kept at their source size
  Count unheld_bytes = 0;  // the source size of the tensors that the format cannot hold
  Count elements = 0;
  Coverage coverage;
  std::optional<double> sqnr_db;
  std::optional<WeightedError> weighted;  // over the tensors that the importance covers
  const TensorInfo* worst = nullptr;
  std::optional<double> worst_sqnr_db;
  bool holds_all = true;    // whether it holds every tensor that is to be quantized
  bool joins_axes = false;  // whether joins_axes() is true for any tensor
  bool is_preview = false;
  bool is_best = false;  // whether it holds all, and no other that does is as small and as exact
  bool is_best_weighted = false;

  [[nodiscard]] Count bytes() const { return size.total() + kept_bytes + unheld_bytes; }
  [[nodiscard]] double bits() const { return bits_per_weight(bytes(), elements).value_or(0); }
};

// The totals of all formats. It may be partial, or rest on samples, until is_final().
struct Survey {
  std::shared_ptr<const TensorSource> source;
  std::vector<SurveyPoint> points;  // the formats that have a figure so far, from the smallest up
  Coverage coverage;                // of the tensors that were surveyed, whichever formats hold them
  std::size_t awaited = 0;          // the number of formats that have none yet
  Notices notes;
  std::string backend;
  bool has_importance = false;

  [[nodiscard]] bool is_final() const;
};

// With `common_only`, a tensor that any format cannot hold is left out for every format.
Survey survey_of(const ErrorGrid& grid, bool common_only);
Table survey_table(const Survey& survey);
std::string survey_finding(const Survey& survey);

// Suggests a format of about the same size as `format`, with less than half of its RMS error and without
// fitted levels. Returns an empty string if there is none.
std::string remedy_statement(const Survey& survey, const Format& format);

}  // namespace quantscope
