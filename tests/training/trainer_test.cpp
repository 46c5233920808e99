// The training loop, on a problem small enough to follow by hand.
#include "engine/training/trainer.h"

#include <map>
#include <mutex>

#include "engine/backends/cpu/cpu_backend.h"
#include "engine/core/error.h"
#include "tests/support/checks.h"

using namespace quantscope;

namespace {

// The script gives the gradient of every value, and the loss, from the update's number and the first weight.
struct Script {
  std::function<float(Count update, float weight)> gradient = [](Count, float) { return 1.0F; };
  std::function<double(Count update, float weight)> loss = [](Count, float) { return 1.0; };
};

// Three quantized weights and a bias. The seed is added to the bias and to the gradients.
class ScriptedProblem final : public Problem {
 public:
  ScriptedProblem(Script script, Count seed) : script_(std::move(script)), seed_(static_cast<float>(seed)) {}

  [[nodiscard]] Tensors start() const override { return {{0.3F, -0.8F, 2}, {0.3F + seed_}}; }
  [[nodiscard]] std::vector<QuantizedTensor> quantized_tensors() const override { return {{0, 1, 3}}; }
  void draw(Count update) override { update_ = update; }
  Tensors& gradients_at(const Network& parameters) override {
    const float gradient = script_.gradient(update_, parameters[0][0]) + seed_;
    gradients_ = {{gradient, gradient, gradient}, {gradient}};
    return gradients_;
  }
  // The sum shows which values the trainer had scored.
  [[nodiscard]] Score score(const Network& parameters) override {
    return {parameters[0][0] + parameters[0][1] + parameters[0][2] + parameters[1][0]};
  }
  [[nodiscard]] std::optional<double> watched_loss(const Network& parameters) override {
    return script_.loss(parameters.update, parameters[0][0]);
  }

 private:
  Script script_;
  float seed_;
  Count update_ = 0;
  Tensors gradients_;
};

struct Record {
  Tensors parameters;
  std::optional<double> loss;
  std::optional<double> drift;
  std::optional<Count> diverged_at;
  std::optional<Count> stopped_at;
  std::optional<double> flip_rate;
  double dead_share = 0;
  float step = 0;
};

// The key is the variant, the seed and the step.
using Records = std::map<std::array<Count, 3>, Record>;

Records trained(const std::vector<TrainingVariant>& variants, const Schedule& schedule,
                const Script& script = {}, JobControl control = {}) {
  Records records;
  std::mutex mutex;
  const auto record = [&](const RunSnapshot& snapshot) {
    const RunState& run = snapshot.run;
    DriftSums all;
    for (const DriftSums& drift : snapshot.drifts) all += drift;
    const std::scoped_lock lock(mutex);
    records[{snapshot.variant, snapshot.seed, snapshot.step}] = {
        run.parameters,
        snapshot.score.value_or(Problem::Score()).loss,
        snapshot.drifts.empty() ? std::nullopt : std::optional(all.ratio()),
        run.diverged_at,
        run.stopped_at,
        run.quantizer ? run.quantizer->flip_rate() : std::nullopt,
        run.quantizer ? static_cast<double>(run.quantizer->census(run.parameters)[0].dead) / 3 : 0,
        run.quantizer ? run.quantizer->steps(0).steps[0] : 0};
  };
  Execution execution(cpu_backend(), 2, std::move(control));
  execution.expect(4 * variants.size() * schedule.seeds * schedule.steps);
  train([&](Count seed, Execution&) { return std::make_unique<ScriptedProblem>(script, seed); }, variants,
        schedule, {record}, execution);
  return records;
}

TrainingVariant plain() {
  return {baseline_optimizer()};
}

// The levels run from -2 to 1.5 in steps of 0.5, so the start rounds to 0.5, -1 and 1.5.
TrainingVariant quantized(const char* estimator) {
  return {baseline_optimizer(),
          FakeQuantizer{{.bits = 3, .step = 0.5}, parse_estimators({estimator}).front()}};
}

}  // namespace

class TrainerTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void two_steps_equal_a_hand_calculation() {
    const Records records =
        trained({plain()}, {.steps = 2, .adam = {.rate = 0.1, .beta1 = 0.5, .beta2 = 0.5}},
                {.gradient = [](Count update, float) { return update == 0 ? 1.0F : 2.0F; }});
    QS_NEAR(records.at({0, 0, 1}).parameters[0][0], 0.2, 1e-6);
    // Then m = 1.25 and v = 2.25, and both are divided by the bias correction 0.75.
    QS_NEAR(records.at({0, 0, 2}).parameters[0][0], 0.2 - 0.1 * (5.0 / 3) / std::sqrt(3.0), 1e-6);
  }

  void variants_share_the_start_and_the_batches() {
    // The gradients depend only on the batch, and the standard estimator passes them on unchanged.
    const Script script{.gradient = [](Count update, float) { return std::sin(static_cast<float>(update)); }};
    for (const std::optional<std::size_t> baseline : {std::optional<std::size_t>(), {1}}) {
      const Records records = trained({quantized("standard"), plain(), plain()},
                                      {.steps = 5, .seeds = 2, .baseline = baseline}, script);
      QCOMPARE(records.size(), 3U * 2 * 6);
      for (const auto& [key, record] : records) {
        QVERIFY(record.parameters == records.at({1, key[1], key[2]}).parameters);
        QCOMPARE(record.drift, baseline ? std::optional(0.0) : std::nullopt);
      }
      QCOMPARE(records.at({0, 1, 0}).parameters[1][0], 1.3F);
      QVERIFY(records.at({0, 0, 5}).parameters[0] != records.at({0, 1, 5}).parameters[0]);
    }
  }

  void a_quantized_step_equals_a_hand_calculation() {
    const Records records = trained({plain(), quantized("fake-quant"), quantized("lsq-paper")},
                                    {.adam = {.rate = 0.1}, .baseline = 0});
    QS_NEAR(*records.at({1, 0, 0}).loss, 0.5 - 1 + 1.5 + 0.3, 1e-6);  // the bias is not rounded
    // The third weight lies beyond the grid and gets no gradient. The first moves to 0.2, which rounds to 0.
    const Record& fixed = records.at({1, 0, 1});
    QS_NEAR(fixed.parameters[0][0], 0.2, 1e-6);
    QCOMPARE(fixed.parameters[0][2], 2.0F);
    QCOMPARE(fixed.step, 0.5F);
    QCOMPARE(fixed.dead_share, 1.0 / 3);
    QCOMPARE(fixed.flip_rate, 1.0 / 3);
    // The baseline has moved four values by 0.1 each, and this run differs from it by 0.1 in one.
    QS_NEAR(*fixed.drift, 0.5, 1e-6);
    // The step's gradient is proportional to 0.4 - 0.4 + 3, so Adam lowers the step by the rate.
    QS_NEAR(records.at({2, 0, 1}).step, 0.4, 1e-6);
  }

  void the_gradients_are_taken_at_the_rounded_weights() {
    const Records records = trained({plain(), quantized("standard")}, {.adam = {.rate = 0.1}},
                                    {.gradient = [](Count, float weight) { return weight - 0.4F; }});
    QS_NEAR(records.at({0, 0, 1}).parameters[0][0], 0.4, 1e-6);
    QS_NEAR(records.at({1, 0, 1}).parameters[0][0], 0.2, 1e-6);
  }

  void a_large_loss_stops_a_run_only_if_the_schedule_says_so() {
    const Script script{
        .loss = [](Count update, float) { return std::array{1.0, 100.0, 101.0, 1.0}[update]; }};
    for (const bool stops : {false, true}) {
      const Record last =
          trained({plain()}, {.steps = 4, .stops_at_divergence = stops}, script).at({0, 0, 4});
      QCOMPARE(last.diverged_at, 2U);
      QCOMPARE(last.stopped_at, stops ? std::optional<Count>(2) : std::nullopt);
      QCOMPARE(last.loss.has_value(), !stops);
    }
  }

  void a_baseline_sets_the_usual_loss() {
    // Every loss grows 200-fold at step 1. At step 2 only the quantized run's does, whose first weight is
    // 0.5.
    const Script script{.loss = [](Count update, float weight) {
      return update == 0 ? 1.0 : update == 2 && weight == 0.5F ? 40'000.0 : 200.0;
    }};
    const Records records = trained({quantized("standard"), plain()}, {.steps = 3, .baseline = 1}, script);
    QCOMPARE(records.at({0, 0, 3}).diverged_at, 2U);
    QVERIFY(!records.at({1, 0, 3}).diverged_at);
  }

  void an_infinite_gradient_stops_a_run() {
    const Script script{.gradient = [](Count update, float) { return update == 2 ? INFINITY : 1.0F; }};
    const Records records = trained({plain(), quantized("standard")}, {.steps = 4}, script);
    QCOMPARE(records.at({0, 0, 4}).stopped_at, 3U);  // when its parameters have become NaN
    QCOMPARE(records.at({1, 0, 4}).stopped_at, 2U);
    QCOMPARE(trained({plain()}, {.steps = 4, .stops_at_divergence = true}, script).at({0, 0, 4}).stopped_at,
             2U);
  }

  void progress_reaches_the_end_even_after_a_stop() {
    std::vector<double> shares;
    trained({plain()}, {.steps = 4}, {.loss = [](Count update, float) { return update == 1 ? NAN : 1.0F; }},
            {.progress = [&](double share) { shares.push_back(share); }});
    QCOMPARE(shares, std::vector({0.25, 0.5, 0.75, 1.0}));
  }

  void cancelling_takes_effect_before_the_next_update() {
    std::stop_source source;
    Count updates = 0;
    const Script script{.gradient = [&](Count, float) {
      if (++updates == 3) source.request_stop();
      return 1.0F;
    }};
    QVERIFY_THROWS_EXCEPTION(Cancelled,
                             trained({plain()}, {.steps = 100'000}, script, {.stop = source.get_token()}));
    QCOMPARE(updates, 3U);
  }
};

QTEST_GUILESS_MAIN(TrainerTest)
#include "trainer_test.moc"
