#include "engine/calibration/sensitivities.h"

#include <algorithm>
#include <numeric>

#include "engine/backends/cpu/matrix_product.h"
#include "engine/calibration/fisher_pass.h"
#include "engine/calibration/methods/hessian.h"

namespace quantscope {
namespace {

// Sums over the text for one tensor. Its rows are those along its output axis, in their stored order.
struct FisherSums {
  std::vector<double> rows;
  std::vector<double> columns;
  std::vector<double> input_squares;  // empty for a table that is only looked up
  Count inputs = 0;
  std::vector<double> lookups;  // how often each row of a table was looked up
};

class FisherDiagonal {
 public:
  explicit FisherDiagonal(BatchRun& batch) : model_(batch.model()), execution_(batch.execution()) {}

  void add_matrix(const MatrixGradient& gradient) {
    constexpr Count kBand = 512;
    const DeviceMatrix inputs = gradient.inputs;
    FisherSums& sums = sums_of(gradient.weight);
    if (gradient.rows.begin == 0) {
      sums.input_squares.resize(inputs.columns);
      const Hessian means = diagonal_hessian(inputs, execution_);
      for (Count i = 0; i < inputs.columns; ++i)
        sums.input_squares[i] += double{means.diagonal[i]} * static_cast<double>(inputs.rows);
      sums.inputs += inputs.rows;
    }
    const std::vector<Range> windows = windows_of(gradient);
    const Count bands = math::divide_up(gradient.rows.size(), kBand);
    execution_.run_on_workers(
        windows.size() * bands, [&](Count task, WorkerQueue& worker) -> Execution::Merge {
          const Range tokens = windows[task / bands];
          const Count first = task % bands * kBand;
          const Count count = std::min(kBand, gradient.rows.size() - first);
          float* product = worker.host_array<float>(count * inputs.columns).data();
          cpu::compute({count, inputs.columns, tokens.size(), gradient.at_outputs.slice(tokens).data + first,
                        gradient.at_outputs.columns, inputs.slice(tokens).data, inputs.columns, false,
                        product, inputs.columns, 1, false, true});
          std::vector<float> rows(count);
          std::vector<float> columns(inputs.columns);
          for (Count row = 0; row < count; ++row, product += inputs.columns) {
            for (Count i = 0; i < inputs.columns; ++i) columns[i] += product[i] *= product[i];
            rows[row] = std::reduce(product, product + inputs.columns);
          }
          return [&, first, rows = std::move(rows), columns = std::move(columns)] {
            for (Count row = 0; row < rows.size(); ++row)
              sums.rows[model_.stored_row(gradient.weight, gradient.rows.begin + first + row)] += rows[row];
            std::ranges::transform(sums.columns, columns, sums.columns.begin(), std::plus());
          };
        });
  }

  // A table's gradient is that at the first layer's input, summed for each row that was looked up.
  void add_table(WeightRole role, DeviceMatrix at_embedded, std::span<const Token> tokens) {
    FisherSums& sums = sums_of({role});
    sums.lookups.resize(sums.rows.size());
    const double scale = role == WeightRole::embedding ? model_.graph.embedding_scale : 1;
    for (Count first = 0; first < tokens.size(); first += model_.context) {
      std::map<Count, std::vector<double>> gradients;
      for (Count i = first; i < first + model_.context; ++i) {
        const Count row = role == WeightRole::embedding ? tokens[i] : i - first;
        std::vector<double>& own = gradients.try_emplace(row, at_embedded.columns).first->second;
        for (Count j = 0; j < own.size(); ++j) own[j] += scale * at_embedded.data[i * own.size() + j];
        ++sums.lookups[row];
      }
      for (const auto& [row, gradient] : gradients) {
        for (Count j = 0; j < gradient.size(); ++j) {
          sums.rows[row] += gradient[j] * gradient[j];
          sums.columns[j] += gradient[j] * gradient[j];
        }
      }
    }
  }

  [[nodiscard]] std::map<std::size_t, TensorImportance> importance(Count tokens) const {
    std::map<std::size_t, TensorImportance> all;
    for (const auto& [weight, place] : model_.places) {
      if (const auto found = sums_.find(place.tensor); found != sums_.end() && !weight.is_bias) {
        all[place.tensor] =
            importance_of(found->second, model_.output_axis(weight), static_cast<double>(tokens));
        all[place.tensor].feeds_softmax = weight.role == WeightRole::output;
      }
    }
    return all;
  }

 private:
  FisherSums& sums_of(const WeightId& weight) {
    const TensorInfo& tensor = model_.tensor_of(weight);
    FisherSums& sums = sums_[model_.places.at(weight).tensor];
    sums.rows.resize(tensor.shape[model_.output_axis(weight)]);
    sums.columns.resize(tensor.elements / sums.rows.size());
    return sums;
  }

  // Returns the rows that belong to each window. An expert may have none in some.
  [[nodiscard]] std::vector<Range> windows_of(const MatrixGradient& gradient) const {
    std::vector<Range> windows;
    const auto window_of = [&](Count row) {
      return (gradient.load != nullptr ? gradient.load->tokens[row] : row) / model_.context;
    };
    for (Count row = 0; row < gradient.inputs.rows; ++row) {
      if (row == 0 || window_of(row) != window_of(row - 1)) windows.push_back({row, row});
      ++windows.back().end;
    }
    return windows;
  }

  // The input of a table is one-hot, so it lies along the rows, and its mean square is how often each is
  // used. A tied embedding is described as the output layer.
  static TensorImportance importance_of(const FisherSums& sums, int output_axis, double tokens) {
    const bool is_table = sums.input_squares.empty();
    const auto scaled = [](const std::vector<double>& values, double factor, int axis) {
      AxisWeights weights{std::vector<float>(values.size()), axis};
      std::ranges::transform(values, weights.values.begin(), [&](double value) {
        return math::finite_or_zero(static_cast<float>(value * factor));
      });
      return weights;
    };
    const int input_axis = is_table ? 0 : 1 - output_axis;
    TensorImportance found{
        is_table ? scaled(sums.lookups, 1 / tokens, input_axis)
                 : scaled(sums.input_squares, 1 / static_cast<double>(sums.inputs), input_axis)};
    const double inputs = std::accumulate(found.input.values.begin(), found.input.values.end(), 0.0);
    found.input_by_loss =
        scaled(is_table ? sums.rows : sums.columns,
               inputs / std::accumulate(sums.rows.begin(), sums.rows.end(), 0.0), input_axis);
    found.output_sensitivity =
        scaled(is_table ? sums.columns : sums.rows, 1 / (inputs * tokens), 1 - input_axis);
    return found;
  }

  const LanguageModel& model_;
  Execution& execution_;
  std::map<std::size_t, FisherSums> sums_;  // by the place in the catalog
};

}  // namespace

std::map<std::size_t, TensorImportance> measure_sensitivities(const LanguageModel& model,
                                                              std::span<const Token> tokens,
                                                              Execution& execution) {
  BatchRun batch(model, execution);
  FisherDiagonal diagonal(batch);
  for (Count first = 0; first < tokens.size(); first += kWindowsInBatch * model.context) {
    const auto own =
        tokens.subspan(first, std::min<Count>(kWindowsInBatch * model.context, tokens.size() - first));
    fisher_pass(batch, own, first,
                {.matrix = [&](const MatrixGradient& gradient) { diagonal.add_matrix(gradient); },
                 .embedded =
                     [&](DeviceMatrix gradient) {
                       diagonal.add_table(WeightRole::embedding, gradient, own);
                       if (model.graph.has_position_embeddings)
                         diagonal.add_table(WeightRole::positions, gradient, own);
                     }});
  }
  return diagonal.importance(tokens.size());
}

}  // namespace quantscope
