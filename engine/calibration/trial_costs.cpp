#include "engine/calibration/trial_costs.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/calibration/fisher_pass.h"
#include "engine/core/error.h"

namespace quantscope {
namespace {

// The squared gradients at a matrix's outputs, summed for each token and for each output.
struct OutputSquares {
  std::vector<float> tokens;
  std::vector<float> rows;
};

std::vector<float> row_squares(const BatchRun& batch, DeviceMatrix values) {
  std::vector<float> sums(values.rows);
  batch.for_windows(values.rows, [&](Range own, WorkerQueue&) {
    for (Count row = own.begin; row < own.end; ++row) {
      const float* first = values.data + row * values.columns;
      sums[row] = std::transform_reduce(first, first + values.columns, first, 0.0F);
    }
  });
  return sums;
}

SharedMatrix scaled_rows(BatchRun& batch, DeviceMatrix values, const std::vector<float>& factors) {
  SharedMatrix scaled = batch.make(values.rows, values.columns);
  batch.for_windows(values.rows, [&](Range own, WorkerQueue& worker) {
    worker.queue().model().move_rows({.from = values.slice(own),
                                      .to = scaled->matrix.slice(own),
                                      .rows = own.size(),
                                      .factors = &factors[own.begin]});
  });
  return scaled;
}

class CostTrials {
 public:
  CostTrials(BatchRun& batch, const std::vector<Format>& formats,
             const std::function<bool(std::size_t, std::size_t)>& is_wanted, Method method,
             std::span<const Token> tokens)
      : batch_(batch),
        model_(batch.model()),
        execution_(batch.execution()),
        formats_(formats),
        is_wanted_(is_wanted),
        method_(method),
        tokens_(tokens) {}

  void add_matrix(const MatrixGradient& gradient) {
    const WeightId& weight = gradient.weight;
    if (gradient.rows.begin == 0) squares_ = {std::vector<float>(gradient.inputs.rows)};
    add_squares(gradient.at_outputs);
    if (weight.role == WeightRole::output && gradient.rows.end < model_.graph.vocabulary) return;
    if (wanted_formats(weight).empty()) return;

    // An error e in a row costs its share of the outputs' squares times e * judge * e.
    const SharedMatrix weighted = scaled_rows(batch_, gradient.inputs, square_roots(squares_.tokens));
    Hessian judge = full_hessian(weighted->matrix, execution_);
    const float share = static_cast<float>(gradient.inputs.rows) / static_cast<float>(tokens_.size());
    if (weight.role == WeightRole::output && model_.ties_embeddings()) {
      tied_ = {hessian_for(gradient.inputs), std::move(judge), std::move(squares_.rows)};
      return;
    }
    // The matrices of one input come one after another.
    const std::tuple input(weight.role == WeightRole::output ? model_.graph.layers.size() : weight.layer,
                           weight.expert, gradient.inputs.data);
    if (std::exchange(input_, input) != input) encoder_.emplace(hessian_for(gradient.inputs));
    try_formats(weight, squares_.rows, judge, share);
  }

  void add_tables(DeviceMatrix gradient) {
    Hessian judge = full_hessian(gradient, execution_);
    if (model_.graph.has_position_embeddings) {
      std::vector<float> used(model_.tensor_of({WeightRole::positions}).shape.front());
      std::fill_n(used.begin(), model_.context, 1.0F);
      encoder_.emplace(Hessian{judge.tokens, judge.diagonal});
      try_formats({WeightRole::positions}, used, judge, 1);
    }
    const float scale = model_.graph.embedding_scale * model_.graph.embedding_scale;
    for (std::vector<float>* values : {&judge.diagonal, &judge.full}) {
      for (float& value : *values) value *= scale;
    }
    std::vector<float> rows(model_.graph.vocabulary);
    for (const Token token : tokens_) ++rows[token];
    if (!tied_) {
      encoder_.emplace(Hessian{judge.tokens, judge.diagonal});
      return try_formats({WeightRole::embedding}, rows, judge, 1);
    }
    // Both roles weigh a row about as often as its token occurs.
    tied_->inputs.add(judge.diagonal);
    std::ranges::transform(judge.full, tied_->judge.full, judge.full.begin(), std::plus());
    encoder_.emplace(std::move(tied_->inputs));
    try_formats({WeightRole::embedding}, tied_->rows, judge, 1);
  }

  TrialCosts costs;

 private:
  struct TiedOutput {
    Hessian inputs;
    Hessian judge;
    std::vector<float> rows;
  };

  static std::vector<float> square_roots(std::vector<float> values) {
    for (float& value : values) value = std::sqrt(value);
    return values;
  }

  void add_squares(DeviceMatrix at_outputs) {
    std::ranges::copy(diagonal_hessian(at_outputs, execution_).diagonal, std::back_inserter(squares_.rows));
    std::ranges::transform(squares_.tokens, row_squares(batch_, at_outputs), squares_.tokens.begin(),
                           std::plus());
  }

  Hessian hessian_for(DeviceMatrix inputs) {
    Hessian found = (method_ == Method::gptq ? full_hessian : diagonal_hessian)(inputs, execution_);
    if (!found.is_finite()) throw Error(model_.catalog().label + ": its activations are not finite");
    return found;
  }

  [[nodiscard]] std::vector<std::size_t> wanted_formats(const WeightId& weight) const {
    std::vector<std::size_t> wanted;
    for (std::size_t format = 0; format < formats_.size(); ++format) {
      if (is_wanted_(model_.places.at(weight).tensor, format)) wanted.push_back(format);
    }
    return wanted;
  }

  // `share` is that of all tokens which the matrix sees.
  void try_formats(const WeightId& weight, const std::vector<float>& rows, const Hessian& judge,
                   float share) {
    const std::vector<std::size_t> wanted = wanted_formats(weight);
    if (wanted.empty()) return;
    const std::size_t tensor = model_.places.at(weight).tensor;
    const TensorView view(*model_.source, tensor, model_.output_axis(weight));
    // Near the original, the KL divergence is half the squared error under the Fisher matrix.
    const double factor = 0.5 * share / std::accumulate(rows.begin(), rows.end(), 0.0);
    std::vector<float> stored(view.rows());
    for (Count row = 0; row < rows.size(); ++row)
      stored[model_.stored_row(weight, row)] = math::finite_or_zero(static_cast<float>(rows[row] * factor));
    const SampledRows sample(view, stored, execution_);
    execution_.run_in_order(wanted.size(), [&](Count i) -> Execution::Merge {
      const auto found = sample.errors_under(
          formats_[wanted[i]], method_ != Method::nearest ? &*encoder_ : nullptr, judge, {}, execution_);
      return [&, i, found] {
        SampledRows::Errors& total = costs[tensor][wanted[i]];
        total = {total.signal + found.signal, total.noise + found.noise, total.cost + found.cost};
      };
    });
  }

  BatchRun& batch_;
  const LanguageModel& model_;
  Execution& execution_;
  const std::vector<Format>& formats_;
  const std::function<bool(std::size_t, std::size_t)>& is_wanted_;
  Method method_;
  std::span<const Token> tokens_;
  OutputSquares squares_;
  std::tuple<Count, std::optional<Count>, float*> input_;  // the one that the encoder is for
  std::optional<CalibratedEncoder> encoder_;
  std::optional<TiedOutput> tied_;
};

}  // namespace

TrialCosts trial_costs(const LanguageModel& model, const std::vector<Format>& formats,
                       const std::function<bool(std::size_t, std::size_t)>& is_wanted, Method method,
                       std::span<const Token> tokens, Execution& execution) {
  const Tokens chosen = spread_windows(tokens, model.context, kWindowsInBatch);
  BatchRun batch(model, execution);
  CostTrials trials(batch, formats, is_wanted, method, chosen);
  fisher_pass(batch, chosen, 0,
              {.matrix = [&](const MatrixGradient& gradient) { trials.add_matrix(gradient); },
               .embedded = [&](DeviceMatrix gradient) { trials.add_tables(gradient); }});
  return std::move(trials.costs);
}

double trial_multiplications(const LanguageModel& model, Count tokens) {
  return backward_multiplications(model, std::min(tokens, kWindowsInBatch * model.context));
}

}  // namespace quantscope
