// Recovers, from a format's round trip, the grid on which each value lies.
#pragma once

#include <vector>

#include "engine/formats/grid.h"
#include "engine/quantize/round_trip.h"

namespace quantscope {

// Each array has an item for each value of a run. A restored value is its step times its level, plus its
// offset.
struct FormatLines {
  std::vector<float> levels;
  std::vector<float> steps;  // A format may make one negative.
  std::vector<float> offsets;

  void read_levels(const RoundTrip& trip, const Quantizer& quantizer, const Grid& grid);
  // Fits a line to the levels and the restored values of each block, so that no format needs code of its own
  // for this. read_levels() must have run.
  void fit(const RoundTrip& trip, const Quantizer& quantizer);
};

}  // namespace quantscope
