#include "engine/calibration/input_statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/core/error.h"
#include "engine/quantize/activation_format.h"
#include "engine/quantize/error_metrics.h"

namespace quantscope {
namespace {

const float* values_on_host(DeviceMatrix values, WorkerQueue& worker) {
  if (worker.backend().shares_host_memory()) return values.data;
  float* copy = worker.host_array<float>(values.size()).data();
  worker.queue().download(values.data, copy, values.bytes());
  worker.finish();
  return copy;
}

InputStatistics statistics_of(const float* values, Count rows, Count columns) {
  // A strip of channels is summed in float32 arrays that nothing aliases, which the compiler vectorises.
  constexpr Count kStrip = 256;
  InputStatistics found{rows, std::vector<double>(columns), std::vector<float>(columns)};
  for (Count first = 0; first < columns; first += kStrip) {
    const Count count = std::min(kStrip, columns - first);
    std::array<std::array<float, kStrip>, 4> sums{};
    std::array<float, kStrip> highest{};
    std::array<float, kStrip> lowest{};
    for (const float* row = values + first; row < values + rows * columns; row += columns) {
      for (Count i = 0; i < count; ++i) {
        const float value = row[i];
        const float square = value * value;
        sums[0][i] += value;
        sums[1][i] += square;
        sums[2][i] += square * value;
        sums[3][i] += square * square;
        highest[i] = math::larger(highest[i], value);
        lowest[i] = math::smaller(lowest[i], value);
      }
    }
    for (Count i = 0; i < count; ++i) {
      for (Count power = 0; power < sums.size(); ++power) found.power_sums[power] += sums[power][i];
      found.squares[first + i] = sums[1][i];
      found.absmax[first + i] = std::max(highest[i], -lowest[i]);
      found.range = {std::max(found.range.above, highest[i]), std::max(found.range.below, -lowest[i])};
    }
  }
  return found;
}

double squared_distance(const float* a, const float* b, Count count) {
  return std::transform_reduce(a, a + count, b, 0.0, std::plus(),
                               [](double x, double y) { return (x - y) * (x - y); });
}

void add_statistics(InputStatistics& total, const InputStatistics& part) {
  if (total.rows == 0) {
    total = part;
    return;
  }
  total.rows += part.rows;
  const auto add = [](auto& sums, const auto& more) {
    std::ranges::transform(sums, more, sums.begin(), std::plus());
  };
  add(total.squares, part.squares);
  add(total.power_sums, part.power_sums);
  add(total.noise, part.noise);
  std::ranges::transform(total.absmax, part.absmax, total.absmax.begin(), math::larger<float>);
  total.range = {std::max(total.range.above, part.range.above),
                 std::max(total.range.below, part.range.below)};
}

}  // namespace

double InputStatistics::rms() const {
  return std::sqrt(power_sums[1] / static_cast<double>(rows * squares.size()));
}

double InputStatistics::sqnr_db(std::size_t format) const {
  return std::isnan(noise[format]) ? NAN : quantscope::sqnr_db(power_sums[1], noise[format]);
}

double InputStatistics::kurtosis() const {
  const auto moment = [&](int power) {
    return power_sums[power - 1] / static_cast<double>(rows * squares.size());
  };
  const double mean = moment(1);
  const double variance = moment(2) - mean * mean;
  return (moment(4) - 4 * mean * moment(3) + 6 * mean * mean * moment(2) - 3 * std::pow(mean, 4)) /
         (variance * variance);
}

std::optional<math::Extent> range_at(const SiteStatistics& calibration, const Site& site) {
  const auto found = calibration.find(site);
  return found != calibration.end() ? std::optional(found->second.range) : std::nullopt;
}

SiteStatistics observe_inputs(const std::shared_ptr<const LanguageModel>& model,
                              std::span<const Token> tokens, const ObservationRequest& request,
                              Execution& execution) {
  SiteStatistics all;
  std::map<Site, Site> repeats;
  const auto observe = [&](const Site& site, const Site& same_as, DeviceMatrix& values,
                           WorkerQueue& worker) -> Execution::Merge {
    if (site.is_cache && !request.of_caches) return {};
    if (site != same_as) return [&repeats, site, same_as] { repeats[site] = same_as; };
    const float* original = values_on_host(values, worker);
    InputStatistics found = statistics_of(original, values.rows, values.columns);
    if (!std::isfinite(found.power_sums[1]))
      throw Error(model->catalog().label + ": its activations are not finite in layer " +
                  std::to_string(site.weight.layer));
    for (const Format& format : request.formats) {
      found.noise.push_back(NAN);
      if (!format.obstacle(values.columns).empty()) continue;
      const WorkerQueue::Scope scope(worker);
      const DeviceMatrix restored =
          restore_activations(values, format, range_at(request.calibration, site), worker);
      found.noise.back() = squared_distance(original, values_on_host(restored, worker), values.size());
    }
    return [&all, site, found = std::move(found)] { add_statistics(all[site], found); };
  };
  observe_model({model, {}, observe}, tokens, execution);
  for (const auto& [site, same_as] : repeats) all[site] = all.at(same_as);
  return all;
}

}  // namespace quantscope
