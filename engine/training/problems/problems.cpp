#include "engine/training/problems/problems.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "engine/backends/chunking.h"
#include "engine/checkpoints/synthetic/distributions.h"
#include "engine/core/error.h"
#include "engine/core/text.h"
#include "engine/quantize/finite_values.h"
#include "engine/training/problems/digits_network.h"

namespace quantscope {
namespace {

void for_each_stretch(Count count, Execution& execution, const std::function<void(Range)>& visit) {
  const Chunking chunking(count, Count{1} << 16U);
  execution.run_in_order(chunking.chunks(), [&](Count chunk) {
    visit(chunking.range(chunk));
    return Execution::Merge();
  });
}

// Fills `values` with normal values from the key's random stream, starting at its index `first`.
void draw_normal(std::vector<float>& values, RandomKey key, double deviation, Execution& execution,
                 Count first = 0) {
  const ValueGenerator generate =
      make_generator("normal", {fmt::format("std={}", deviation)}, key, "the problem");
  for_each_stretch(values.size(), execution, [&](Range part) {
    generate({first + part.begin, first + part.end}, &values[part.begin]);
  });
}

std::vector<float> normal_values(const ProblemSetting& setting, Draw draw, double deviation,
                                 Execution& execution) {
  std::vector<float> values(setting.parameters);
  draw_normal(values, {setting.seed, stream_for(draw)}, deviation, execution);
  return values;
}

void load_values(const LoadedTensor& tensor, Count first, std::vector<float>& values, Execution& execution) {
  const Chunking chunking(values.size(), Count{1} << 17U);
  tensor.source->check_unchanged(tensor.index);
  execution.run_on_workers(chunking.chunks(), [&](Count chunk, WorkerQueue& worker) {
    const auto [begin, end] = chunking.range(chunk);
    std::ranges::copy(read_floats({*tensor.source, tensor.index}, {first + begin, first + end}, worker,
                                  execution.stop_token()),
                      &values[begin]);
    return Execution::Merge();
  });
}

// The base of the problems whose parameters are a single tensor.
class FlatProblem : public Problem {
 public:
  FlatProblem(const ProblemSetting& setting, Execution& execution, double start_deviation = 1)
      : setting_(setting), execution_(execution), start_deviation_(start_deviation) {
    gradients_.emplace_back(setting.parameters);
  }

  [[nodiscard]] Tensors start() const override {
    Tensors tensors;
    if (!setting_.start) {
      tensors.push_back(normal_values(setting_, Draw::start, start_deviation_, execution_));
      return tensors;
    }
    load_values(*setting_.start, 0, tensors.emplace_back(setting_.parameters), execution_);
    if (!all_finite(tensors[0]))
      throw Error(
          fmt::format("the start, tensor '{}', has values that are not finite", setting_.start->info().name));
    return tensors;
  }
  [[nodiscard]] std::vector<std::string> tensor_names() const override {
    return setting_.start ? std::vector{setting_.start->info().name} : Problem::tensor_names();
  }
  Tensors& gradients_at(const Network& /*parameters*/) override { return gradients_; }

 protected:
  ProblemSetting setting_;
  Execution& execution_;
  double start_deviation_;
  Tensors gradients_;
};

class FixedProblem final : public FlatProblem {
 public:
  FixedProblem(const ProblemSetting& setting, Execution& execution) : FlatProblem(setting, execution) {
    draw_normal(gradients_[0], {setting.seed, stream_for(Draw::problem)}, 1, execution);
  }
};

class ReplayProblem final : public FlatProblem {
 public:
  using FlatProblem::FlatProblem;
  void draw(Count update) override {
    load_values(*setting_.gradients, update * setting_.parameters, gradients_[0], execution_);
  }
};

class QuadraticProblem final : public FlatProblem {
 public:
  QuadraticProblem(const ProblemSetting& setting, Execution& execution)
      : FlatProblem(setting, execution), curvatures_(setting.parameters), noise_(setting.parameters) {
    for_each_stretch(setting.parameters, execution, [&](Range part) {
      std::ranges::transform(random_shares({setting.seed, stream_for(Draw::problem)}, part),
                             &curvatures_[part.begin],
                             [](double share) { return static_cast<float>(std::pow(1e-4, share)); });
    });
  }

  void draw(Count update) override {
    if (setting_.noise > 0)
      draw_normal(noise_, {setting_.seed, stream_for(Draw::noise)}, setting_.noise, execution_,
                  update * noise_.size());
  }

  Tensors& gradients_at(const Network& parameters) override {
    for_each_stretch(noise_.size(), execution_, [&](Range part) {
      for (Count i = part.begin; i < part.end; ++i)
        gradients_[0][i] = curvatures_[i] * parameters[0][i] + noise_[i];
    });
    return gradients_;
  }

  [[nodiscard]] Score score(const Network& parameters) override {
    double sum = 0;
    for (Count i = 0; i < curvatures_.size(); ++i)
      sum += static_cast<double>(curvatures_[i]) * std::pow(static_cast<double>(parameters[0][i]), 2);
    return {sum / 2 / static_cast<double>(curvatures_.size())};
  }

 private:
  std::vector<float> curvatures_;
  std::vector<float> noise_;
};

// Each update pulls a few rows towards their targets. The last row is shorter if kWidth does not divide the
// size.
class SparseProblem final : public FlatProblem {
 public:
  static constexpr Count kWidth = 64;
  static constexpr Count kDraws = 64;
  static constexpr double kDeviation = 0.1;

  SparseProblem(const ProblemSetting& setting, Execution& execution)
      : FlatProblem(setting, execution, kDeviation),
        targets_(normal_values(setting, Draw::problem, kDeviation, execution)) {
    const Count rows = math::divide_up(setting.parameters, kWidth);
    // The ranks are shuffled, so that rare rows share their blocks with frequent ones.
    const std::vector<double> keys = random_shares({setting.seed, stream_for(Draw::noise)}, {0, rows});
    rows_by_rank_.resize(rows);
    std::iota(rows_by_rank_.begin(), rows_by_rank_.end(), 0);
    std::ranges::stable_sort(rows_by_rank_, {}, [&](Count row) { return keys[row]; });
    for (Count rank = 1; rank <= rows; ++rank)
      chances_.push_back((rank == 1 ? 0 : chances_.back()) + 1 / static_cast<double>(rank));
  }

  void draw(Count update) override {
    clear_drawn_rows();
    drawn_.clear();
    for (const double share :
         random_shares({setting_.seed, stream_for(Draw::batch)}, {update * kDraws, (update + 1) * kDraws})) {
      const Count row =
          rows_by_rank_[std::ranges::upper_bound(chances_, share * chances_.back()) - chances_.begin()];
      drawn_.push_back({row * kWidth, std::min((row + 1) * kWidth, targets_.size())});
    }
  }

  Tensors& gradients_at(const Network& parameters) override {
    clear_drawn_rows();
    for (const Range row : drawn_) {
      for (Count i = row.begin; i < row.end; ++i)
        gradients_[0][i] += (parameters[0][i] - targets_[i]) / kDraws;
    }
    return gradients_;
  }

  [[nodiscard]] Score score(const Network& parameters) override {
    double sum = 0;
    for (Count i = 0; i < targets_.size(); ++i) {
      const double gap = static_cast<double>(parameters[0][i]) - static_cast<double>(targets_[i]);
      sum += gap * gap;
    }
    return {sum / 2 / static_cast<double>(targets_.size())};
  }

 private:
  void clear_drawn_rows() {
    for (const Range row : drawn_) std::fill_n(&gradients_[0][row.begin], row.size(), 0.0F);
  }

  std::vector<float> targets_;
  std::vector<Count> rows_by_rank_;
  std::vector<double> chances_;  // cumulative, by rank
  std::vector<Range> drawn_;
};

class DigitsProblem final : public Problem {
 public:
  DigitsProblem(const ProblemSetting& setting, Execution& /*execution*/) : seed_(setting.seed) {}

  [[nodiscard]] Tensors start() const override { return digits_network::starting_parameters(seed_); }
  [[nodiscard]] std::vector<std::string> tensor_names() const override {
    return {"hidden.weight", "hidden.bias", "output.weight", "output.bias"};
  }
  [[nodiscard]] std::vector<QuantizedTensor> quantized_tensors() const override {
    return {{0, digits_network::kHidden, DigitImages::kPixels, 0, "the first matrix"},
            {2, digits_network::kClasses, digits_network::kHidden, 1, "the second matrix"}};
  }
  void draw(Count update) override { batch_ = digits_network::batch(seed_, update); }
  Tensors& gradients_at(const Network& parameters) override {
    batch_loss_ = digits_network::find_gradients(parameters, batch_, gradients_);
    return gradients_;
  }
  [[nodiscard]] std::optional<double> watched_loss(const Network& /*parameters*/) override {
    return batch_loss_;
  }
  [[nodiscard]] Score score(const Network& parameters) override {
    const double loss = digits_network::evaluate(parameters, digits().training).loss;
    const digits_network::Evaluation test = digits_network::evaluate(parameters, digits().test);
    return {loss, test.accuracy, test.loss};
  }

 private:
  std::uint64_t seed_;
  DigitImages batch_;
  double batch_loss_ = 0;
  Tensors gradients_;
};

template <class Kind>
std::unique_ptr<Problem> make_problem(const ProblemSetting& setting, Execution& execution) {
  return std::make_unique<Kind>(setting, execution);
}

}  // namespace

LoadedTensor only_tensor_of(std::shared_ptr<const TensorSource> source) {
  const Catalog& catalog = source->catalog();
  if (catalog.tensors.size() != 1)
    throw Error(
        fmt::format("{}: it must hold one tensor, and holds {}", catalog.label, catalog.tensors.size()));
  return {std::move(source)};
}

const std::vector<ProblemEntry>& problem_registry() {
  using Start = ProblemEntry::Start;
  static const std::vector<ProblemEntry> all = {
      {.name = "fixed",
       .description = "One random gradient, repeated. There is no loss.",
       .default_sizes = {1'000, 10'000, 50'000},
       .default_steps = 10,
       .has_any_size = true,
       .make = make_problem<FixedProblem>},
      {.name = "quadratic",
       .description = "A noisy bowl whose curvatures span four decades.",
       .default_sizes = {10'000},
       .default_steps = 1000,
       .has_any_size = true,
       .has_noise = true,
       .start = Start::may_be_loaded,
       .make = make_problem<QuadraticProblem>},
      {.name = "sparse",
       .description = "Rows of 64 values, drawn by Zipf's law like the words of an embedding.",
       .default_sizes = {131'072},
       .default_steps = 1000,
       .has_any_size = true,
       .make = make_problem<SparseProblem>},
      {.name = "digits",
       .description = "A 64-128-10 network on handwritten digits.",
       .default_sizes = {std::accumulate(digits_network::kSizes.begin(), digits_network::kSizes.end(),
                                         Count{0})},
       .default_steps = digits_network::kDefaultSteps,
       .make = make_problem<DigitsProblem>},
      {.name = "replay",
       .description = "Your own start and recorded gradients. There is no loss.",
       .start = Start::loaded,
       .make = make_problem<ReplayProblem>},
      {.name = "text", .description = "A transformer that predicts a text."},
  };
  return all;
}

const ProblemEntry& problem_named(const std::string& name) {
  std::vector<std::string> names;
  for (const ProblemEntry& entry : problem_registry()) {
    if (entry.name == name) return entry;
    names.push_back(entry.name);
  }
  throw Error(fmt::format("unknown problem '{}'; the problems are {}", name, join_as_prose(names)));
}

}  // namespace quantscope
