// The figures of one tensor.
#pragma once

#include "engine/analyses/tensor/error_profile.h"
#include "engine/analyses/tensor/heat_map.h"
#include "engine/analyses/tensor/histograms.h"
#include "engine/analyses/tensor/largest_values.h"
#include "engine/analyses/tensor/sweeps.h"
#include "engine/results/figure.h"

namespace quantscope {

// Each figure is named after its view. The tensor must outlive this, but not the figures.
class TensorFigures {
 public:
  TensorFigures(const InspectedTensor& tensor, std::size_t colour) : tensor_(tensor), colour_(colour) {}

  [[nodiscard]] Figure values(const Histogram& histogram) const;
  [[nodiscard]] Figure errors(const Histogram& histogram) const;
  [[nodiscard]] Figure profile(const std::vector<ProfileLine>& lines, Direction direction) const;
  [[nodiscard]] Figure codes(const std::vector<CodeUse>& uses) const;
  [[nodiscard]] Figure blocks(const std::vector<BlockPoint>& points) const;
  [[nodiscard]] Figure clipping(const std::vector<ClipPoint>& points) const;

 private:
  [[nodiscard]] XyPlot histogram_plot(const Histogram& histogram, const char* axis, const char* name) const;
  [[nodiscard]] std::vector<Series> sqnr_series() const;

  const InspectedTensor& tensor_;
  std::size_t colour_;
};

// Returns bars with a point at the middle of each bin.
Series histogram_bars(const Histogram& histogram);
// Rings the first row of the table of largest values, if it has one, in a histogram of values.
void mark_largest(Figure& values, const Table& largest);

// Adds what the second figure shows of its own format, and names each series after its format.
void overlay(Figure& first, const std::string& first_label, const Figure& second,
             const std::string& second_label);

HeatGrid heat_grid(const InspectedTensor& tensor, const TensorMap& map, bool of_errors);
Figure tensor_map_figure(const std::shared_ptr<const InspectedTensor>& tensor, const TensorMap& map,
                         bool of_errors);

}  // namespace quantscope
