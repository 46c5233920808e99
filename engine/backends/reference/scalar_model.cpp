#include "engine/backends/reference/scalar_model.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace quantscope {
namespace {

double dot_product(const float* a, const float* b, Count count) {
  double sum = 0;
  for (Count i = 0; i < count; ++i) sum += double{a[i]} * double{b[i]};
  return sum;
}

math::LogitSums sums_of_logits(const float* logits, Count count, std::uint32_t first_token,
                               std::uint32_t target) {
  const float* top = std::max_element(logits, logits + count);
  math::LogitSums sums{0, *top, first_token + static_cast<std::uint32_t>(top - logits)};
  for (Count i = 0; i < count; ++i)
    sums.sum += std::isfinite(logits[i]) ? std::exp(double{logits[i]} - *top) : NAN;
  if (target - first_token < count) sums.target = logits[target - first_token];
  return sums;
}

class ScalarModelKernels final : public ModelKernels {
 public:
  void multiply(DeviceMatrix inputs, DeviceMatrix weight, const float* bias, float* out) override {
    for (Count row = 0; row < inputs.rows; ++row) {
      for (Count i = 0; i < weight.rows; ++i) {
        const double sum =
            dot_product(inputs.data + row * inputs.columns, weight.data + i * weight.columns, inputs.columns);
        *out++ = static_cast<float>(sum + (bias != nullptr ? bias[i] : 0));
      }
    }
  }

  void attend(const Attention& attention) override {
    const auto& [queries, keys, values, size, window, scale, out] = attention;
    std::vector<double> shares;
    for (Count start = 0; start < queries.size(); start += size) {
      const Count end = start / queries.columns + 1;
      const Count first = end - std::min(end, window);
      const Count column = start % queries.columns / size / (queries.columns / keys.columns) * size;
      shares.resize(end - first);
      for (Count i = first; i < end; ++i)
        shares[i - first] =
            scale * dot_product(queries.data + start, keys.data + i * keys.columns + column, size);
      const double top = std::ranges::max(shares);
      for (double& share : shares) share = std::exp(share - top);
      const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
      for (Count j = 0; j < size; ++j) {
        double sum = 0;
        for (Count i = first; i < end; ++i)
          sum += shares[i - first] * values.data[i * keys.columns + column + j];
        out[start + j] = static_cast<float>(sum / total);
      }
    }
  }

  void normalize(DeviceMatrix values, const Normalization& how, float* out) override {
    const auto length = static_cast<double>(values.columns);
    for (const float* row = values.data; row != values.data + values.size(); row += values.columns) {
      const double mean = how.centres ? std::accumulate(row, row + values.columns, 0.0) / length : 0;
      double squares = 0;
      for (Count i = 0; i < values.columns; ++i) squares += (row[i] - mean) * (row[i] - mean);
      const double deviation = std::sqrt(squares / length + how.epsilon);
      for (Count i = 0; i < values.columns; ++i)
        *out++ = static_cast<float>((row[i] - mean) / deviation * how.weight[i] +
                                    (how.bias != nullptr ? how.bias[i] : 0));
    }
  }

  void rotate(DeviceMatrix values, Count head_size, const float* turns) override {
    const Count half = head_size / 2;
    for (Count start = 0; start < values.size(); start += head_size) {
      const float* cosines = turns + start / values.columns * head_size;
      float* head = values.data + start;
      for (Count i = 0; i < half; ++i) {
        const float first = head[i];
        head[i] = first * cosines[i] - head[half + i] * cosines[half + i];
        head[half + i] = head[half + i] * cosines[i] + first * cosines[half + i];
      }
    }
  }

  void activate(DeviceMatrix values, math::Activation activation, const float* factors) override {
    for (Count i = 0; i < values.size(); ++i)
      values.data[i] = math::activate(activation, values.data[i]) * (factors != nullptr ? factors[i] : 1);
  }

  void move_rows(const RowMove& move) override {
    for (Count row = 0; row < move.rows; ++row) {
      const float* from = move.source(row);
      float* to = move.target(row);
      for (Count i = 0; i < move.to.columns; ++i)
        to[i] = (move.adds ? to[i] : 0) + move.factor(row) * from[i];
    }
  }

  void compare_logits(const LogitTile& tile, math::LogitComparison* out) override {
    const Count count = tile.original.columns;
    for (Count row = 0; row < tile.original.rows; ++row, ++out) {
      const float* original = tile.original.data + row * count;
      const float* other = tile.other.data + row * count;
      *out = {sums_of_logits(original, count, tile.first_token, tile.targets[row]),
              sums_of_logits(other, count, tile.first_token, tile.targets[row])};
      for (Count i = 0; i < count; ++i)
        out->cross += std::exp(double{original[i]} - out->original.top) * (double{original[i]} - other[i]);
    }
  }
};

}  // namespace

ModelKernels& scalar_model_kernels() {
  static ScalarModelKernels stateless;
  return stateless;
}

}  // namespace quantscope
