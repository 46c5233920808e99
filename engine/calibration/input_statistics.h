// What the inputs of a model's matrices are like on a text.
#pragma once

#include "engine/model/run_model.h"

namespace quantscope {

struct InputStatistics {
  Count rows = 0;
  // These two have an item for each channel.
  std::vector<double> squares;  // their sum
  std::vector<float> absmax;
  std::array<double, 4> power_sums{};  // of all values, to the first, second, third and fourth power
  math::Extent range;                  // the largest positive and negative magnitudes
  std::vector<double> noise;           // the summed squared error under each of the formats that were tried

  [[nodiscard]] double largest() const { return std::max(range.above, range.below); }
  [[nodiscard]] double rms() const;
  [[nodiscard]] double outlier_ratio() const { return largest() / rms(); }
  // It is NaN if that format cannot hold the input.
  [[nodiscard]] double sqnr_db(std::size_t format) const;
  // It is 3 for a Gaussian.
  [[nodiscard]] double kurtosis() const;
};

// A site that no token reached, such as an idle expert, has no entry.
using SiteStatistics = std::map<Site, InputStatistics>;

// Returns nothing if the site has no entry.
std::optional<math::Extent> range_at(const SiteStatistics& calibration, const Site& site);

struct ObservationRequest {
  bool of_caches = false;  // whether keys and values are observed too
  // Each is tried on every input whose rows it can hold. Its noise is NaN on the others.
  std::vector<Format> formats;
  SiteStatistics calibration;  // gives the static scales of those formats; it may be empty
};

// Throws if an input is not finite.
SiteStatistics observe_inputs(const std::shared_ptr<const LanguageModel>& model,
                              std::span<const Token> tokens, const ObservationRequest& request,
                              Execution& execution);

}  // namespace quantscope
