#include "engine/calibration/methods/hessian.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/backends/cpu/matrix_product.h"

#include "engine/core/error.h"

namespace quantscope {

bool Hessian::is_finite() const {
  return std::ranges::all_of(diagonal, math::is_finite);
}

void Hessian::add(std::span<const float> more) {
  std::ranges::transform(diagonal, more, diagonal.begin(), std::plus());
}

float Hessian::damping() const {
  return 0.01F + 2 * static_cast<float>(size()) / static_cast<float>(std::max<Count>(tokens, 1));
}

std::vector<float> Hessian::damped_diagonal(float share) const {
  // The mean would be that of a few outlier channels. In a sparse network the median can be zero.
  std::vector<float> live;
  std::ranges::copy_if(diagonal, std::back_inserter(live), [](float value) { return value > 0; });
  std::ranges::nth_element(live, live.begin() + std::ssize(live) / 2);
  const float typical = live.empty() ? 1 : std::max(live[live.size() / 2], 1e-30F);
  constexpr float kOwnShare = 1e-3F;  // This outweighs the rounding errors of a very large channel.
  std::vector<float> damped(size());
  for (Count i = 0; i < size(); ++i) damped[i] = diagonal[i] * (1 + kOwnShare * share) + share * typical;
  return damped;
}

Cholesky Hessian::factor(std::span<const Count> order, float share, Execution& execution) const {
  for (; std::isfinite(share); share *= 10) {
    const std::vector<float> damped = damped_diagonal(share);
    std::vector<float> ordered(size() * size());
    for (Count i = 0; i < size(); ++i) {
      for (Count j = 0; j < i; ++j) ordered[i * size() + j] = full[order[i] * size() + order[j]];
      ordered[i * size() + i] = damped[order[i]];
    }
    if (Cholesky found(std::move(ordered), size(), execution); found.exists()) return found;
  }
  throw Error("the calibration text gives a matrix inputs or gradients that are not finite");
}

RoundingOrder Hessian::rounding_order(Count block, Execution& execution) const {
  const float share = damping();
  const std::vector<float> damped = damped_diagonal(share);
  std::vector<Range> blocks;
  for (Count first = 0; first < size(); first += block)
    blocks.push_back({first, std::min(first + block, size())});
  // The errors of the first columns can be made up for by the most others.
  std::ranges::stable_sort(blocks, std::greater(), [&](Range own) {
    return std::accumulate(damped.data() + own.begin, damped.data() + own.end, 0.0);
  });
  RoundingOrder order{std::vector<Count>(size())};
  for (const Range own : blocks) {
    const Count first = order.blocks.empty() ? 0 : order.blocks.back().end;
    const std::span columns = std::span(order.columns).subspan(first, own.size());
    std::iota(columns.begin(), columns.end(), own.begin);
    std::ranges::stable_sort(columns, std::greater(), [&](Count column) { return damped[column]; });
    order.blocks.push_back({first, first + own.size()});
  }
  for (const Count column : order.columns) order.weights.push_back(damped[column]);
  if (full.empty()) return order;

  // With H = U * D * transpose(U) and U unit upper triangular, the cost is a sum of squares, each of one
  // error and those before it. Such a U is the Cholesky factor of the reversed matrix, reversed.
  order.feedback =
      factor(std::vector(order.columns.rbegin(), order.columns.rend()), share, execution).take_factor();
  std::ranges::reverse(order.feedback);
  std::vector<float> inverse(size());
  for (Count i = 0; i < size(); ++i) {
    const float pivot = order.feedback[i * size() + i];
    order.weights[i] = pivot * pivot;
    inverse[i] = 1 / pivot;
  }
  for (Count i = 0; i < size(); ++i) {
    for (Count j = i; j < size(); ++j) order.feedback[i * size() + j] *= inverse[j];
  }
  return order;
}

Hessian diagonal_hessian(DeviceMatrix inputs, Execution& execution) {
  constexpr Count kRowsAtOnce = 512;
  Hessian found{inputs.rows, std::vector<float>(inputs.columns)};
  execution.run_in_order(math::divide_up(inputs.rows, kRowsAtOnce), [&](Count part) -> Execution::Merge {
    std::vector<float> sums(inputs.columns);
    const float share = 1 / static_cast<float>(inputs.rows);
    for (Count row = part * kRowsAtOnce; row < std::min((part + 1) * kRowsAtOnce, inputs.rows); ++row) {
      const float* values = inputs.data + row * inputs.columns;
      for (Count i = 0; i < inputs.columns; ++i) sums[i] += values[i] * values[i] * share;
    }
    return [&found, sums = std::move(sums)] { found.add(sums); };
  });
  return found;
}

Hessian full_hessian(DeviceMatrix inputs, Execution& execution) {
  constexpr Count kBand = 192;
  if (inputs.rows == 0) return diagonal_hessian(inputs, execution);
  const Count size = inputs.columns;
  Hessian found{inputs.rows, std::vector<float>(size), std::vector<float>(size * size)};
  // Each task forms a band of the lower triangle, and mirrors it. The longest come first.
  const Count bands = math::divide_up(size, kBand);
  execution.run_in_order(bands, [&](Count task) {
    const Count first = (bands - 1 - task) * kBand;
    const Count end = std::min(first + kBand, size);
    cpu::compute({end - first, end, inputs.rows, inputs.data + first, size, inputs.data, size, false,
                  &found.full[first * size], size, 1 / static_cast<float>(inputs.rows), false, true});
    for (Count column = 0; column < first; ++column) {
      for (Count row = first; row < end; ++row)
        found.full[column * size + row] = found.full[row * size + column];
    }
    for (Count row = first; row < end; ++row) found.diagonal[row] = found.full[row * size + row];
    return Execution::Merge();
  });
  return found;
}

}  // namespace quantscope
