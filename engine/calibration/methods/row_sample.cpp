#include "engine/calibration/methods/row_sample.h"

#include <algorithm>
#include <numeric>

#include "engine/backends/cpu/matrix_product.h"
#include "engine/backends/cpu/panel_kernel.h"
#include "engine/quantize/restored_stream.h"

namespace quantscope {

SampledRows::SampledRows(const TensorView& view, std::span<const float> row_weights, Execution& execution)
    : columns_(view.columns()) {
  constexpr Count kRowsAtOnce = 512;
  std::vector<double> importance(view.rows());
  const auto weight_of = [&](Count row) -> double { return row_weights.empty() ? 1 : row_weights[row]; };
  execution.run_in_order(math::divide_up(view.rows(), kRowsAtOnce), [&](Count part) -> Execution::Merge {
    const Range rows{part * kRowsAtOnce, std::min((part + 1) * kRowsAtOnce, view.rows())};
    const std::vector<float> values = read_floats(view, {rows.begin * columns_, rows.end * columns_});
    float largest = 0;
    for (Count row = rows.begin; row < rows.end; ++row) {
      double squares = 0;
      for (const float value : std::span(values).subspan((row - rows.begin) * columns_, columns_)) {
        const float finite = math::finite_or_zero(value);
        squares += double{finite} * finite;
        largest = math::larger(largest, std::abs(finite));
      }
      importance[row] = squares * weight_of(row);
    }
    return [this, largest] { absmax_ = std::max(absmax_, largest); };
  });

  // A small matrix is taken whole. In a large one, a row that spans several steps stands for them all.
  const bool is_whole = view.rows() <= cpu::kPanelRows;
  const double step = std::accumulate(importance.begin(), importance.end(), 0.0) / cpu::kPanelRows;
  double passed = 0;
  for (Count row = 0; row < view.rows(); ++row) {
    const double before = std::exchange(passed, passed + importance[row]);
    const double draws = step > 0 ? std::round(passed / step) - std::round(before / step) : 0;
    if (!is_whole && draws == 0) continue;
    factors_.push_back(weight_of(row) * (is_whole ? 1 : draws * step / importance[row]));
    std::ranges::transform(read_floats(view, {row * columns_, (row + 1) * columns_}),
                           std::back_inserter(values_), math::finite_or_zero);
  }
}

SampledRows::Errors SampledRows::errors_under(const Format& format, CalibratedEncoder* encoder,
                                              const Hessian& judge, std::span<const float> scales,
                                              const Execution& caller) const {
  Execution execution(caller.backend(), 1, {caller.stop_token()});
  const Count rows = factors_.size();
  if (rows == 0) return {};
  std::vector<float> errors = values_;
  for (Count i = 0; !scales.empty() && i < errors.size(); ++i) errors[i] *= scales[i % columns_];
  const MemorySource source(errors.data(), errors.size() * sizeof(float), DType::f32, {rows, columns_});
  Format own = format;
  const bool spans_tensor = format.has_tensor_scale() || format.block_kind() == BlockRule::Kind::tensor;
  if (spans_tensor && scales.empty() && format.rotation == 1 &&
      format.coding().family != math::Family::affine)
    own.fixed_absmax = absmax_;
  std::vector<float> restored(errors.size());
  if (encoder != nullptr && format.rotation == 1) {
    restored = restored_floats(encoder->encode({source, 0}, own, execution), execution);
  } else {
    const auto keep = [&](Count offset, std::span<const std::uint8_t> bytes) {
      std::memcpy(&restored[offset / sizeof(float)], bytes.data(), bytes.size());
    };
    stream_restored({source, 0}, &own, {DType::f32, keep}, execution);
  }

  Errors found;
  for (Count i = 0; i < errors.size(); ++i) {
    errors[i] = (scales.empty() ? restored[i] : restored[i] / scales[i % columns_]) - values_[i];
    found.signal += double{values_[i]} * values_[i];
    found.noise += double{errors[i]} * errors[i];
  }
  std::vector<float>& weighted = restored;
  if (judge.full.empty()) {
    for (Count i = 0; i < errors.size(); ++i) weighted[i] = errors[i] * judge.diagonal[i % columns_];
  } else {
    cpu::compute({rows, columns_, columns_, errors.data(), columns_, judge.full.data(), columns_, false,
                  weighted.data(), columns_});
  }
  for (Count row = 0; row < rows; ++row) {
    const float* first = &errors[row * columns_];
    found.cost += factors_[row] *
                  std::max(std::inner_product(first, first + columns_, &weighted[row * columns_], 0.0), 0.0);
  }
  return found;
}

}  // namespace quantscope
