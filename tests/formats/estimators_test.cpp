// Known values, and what tests/peers/make_training_fixtures.py had PyTorch's autograd find.
#include <algorithm>
#include <numeric>

#include "engine/analyses/gradients/ste_curves.h"
#include "engine/analyses/gradients/ste_probe.h"
#include "engine/analyses/gradients/step_learning.h"
#include "engine/backends/gradient_kernels.h"
#include "engine/devices/training_checks.h"
#include "tests/support/checks.h"
#include "tests/support/files.h"
#include "tests/support/tensors.h"

using namespace quantscope;
using namespace quantscope::test;

class EstimatorsTest : public QObject {
  Q_OBJECT

  struct Pass {
    Floats forward;
    Floats gradient;
    double step_gradient = 0;
  };

  static Pass pass(const std::string& name, const Floats& x, const Floats& g, const SteSettings& settings) {
    Pass out{Floats(x.size()), Floats(x.size())};
    current_engine().backend.make_queue()->gradients().forward_and_backward(
        settings.ste(parse_estimators({name}).front(), settings.starting_step(0)),
        {x.size(), x.data(), g.data(), out.forward.data(), out.gradient.data(), &out.step_gradient});
    return out;
  }

  // Enough copies to fill a vector.
  static Pass at(const std::string& name, float x, double step = 1, float g = 1) {
    Pass out = pass(name, Floats(32, x), Floats(32, g), {.step = step});
    out.step_gradient /= 32;
    return out;
  }
  static float gradient(const std::string& name, float x, double step = 1, float g = 1) {
    return at(name, x, step, g).gradient[0];
  }

  static ProbeResult probed(Floats values, const ProbeRequest& options, int threads = 2) {
    Execution execution(current_engine().backend, threads);
    return probe_source(source_of(std::move(values)), options, execution);
  }

  static LearningResult learned(Floats values, const LearningRequest& options) {
    Execution execution(current_engine().backend, 2);
    return learn_steps(source_of(std::move(values)), options, execution);
  }

  static double squared_error(const Floats& values, double step, int bits) {
    double sum = 0;
    for (const double x : values)
      sum += std::pow(
          std::clamp(std::round(x / step), -std::exp2(bits - 1), std::exp2(bits - 1) - 1) * step - x, 2);
    return sum / static_cast<double>(values.size());
  }

  static Floats heights_at(const Trace& trace, double x) {
    Floats heights;
    for (const Point& point : trace) {
      if (point.x == x) heights.push_back(std::round(static_cast<float>(point.y) * 1000) / 1000);
    }
    return heights;
  }

 private Q_SLOTS:
  void initTestCase_data() { add_backend_rows(); }

  void gradients_pass_and_stop_at_the_known_values() {
    for (const float sign : {1.0F, -1.0F}) {
      QCOMPARE(gradient("clipped", sign), 1);
      QCOMPARE(gradient("clipped", 1.5F * sign), 0);
      QCOMPARE(gradient("lsq-simple", 4 * sign), 1);
      QCOMPARE(gradient("lsq-simple", 5 * sign), 0);
    }
    QCOMPARE(gradient("clipped", 1.5F, 2), 1);
    QCOMPARE(gradient("clipped", 3, 2), 0);
    QCOMPARE(at("lsq-simple", 1.5F).step_gradient, 0.5);
    QCOMPARE(gradient("ewgs-tanh", 0), 1);
    QVERIFY(gradient("ewgs-tanh", 0.4999F) > 0 && gradient("ewgs-tanh", 0.4999F) < 1);
    for (int tenths = 1; tenths <= 15; ++tenths) {
      const float x = static_cast<float>(tenths) / 10;
      QCOMPARE(gradient("ewgs-tanh", x), gradient("ewgs-tanh", -x));
    }
  }

  void the_short_forms_are_linear_in_g_and_stay_finite() {
    for (const char* name : {"standard", "clipped", "lsq-simple", "ewgs-tanh"}) {
      for (const float x : {-4.2F, -0.7F, 0.0F, 0.3F, 2.5F}) {
        QCOMPARE(gradient(name, x, 1, 0), 0);
        QCOMPARE(gradient(name, x, 1, -2), -2 * gradient(name, x));
        QS_NEAR(gradient(name, x, 1, 0.3F) + gradient(name, x, 1, 0.7F), gradient(name, x), 1e-6);
        QS_NEAR(at(name, x, 1, 0.3F).step_gradient + at(name, x, 1, 0.7F).step_gradient,
                at(name, x).step_gradient, 1e-6);
        for (const double step : {1e-6, 1e6}) {
          for (const float far : {x, FLT_MAX}) {
            const Pass out = at(name, far, step);
            QVERIFY(std::isfinite(out.forward[0]) && std::isfinite(out.gradient[0]) &&
                    std::isfinite(out.step_gradient));
          }
        }
      }
    }
  }

  void zeros_between_minus_three_and_three() {
    Floats x;
    for (int tenths = -30; tenths <= 30; ++tenths) x.push_back(static_cast<float>(tenths) / 10);
    const auto zeros = [&](const char* name) {
      return std::ranges::count(pass(name, x, Floats(61, 1), {.step = 1}).gradient, 0.0F);
    };
    QCOMPARE(zeros("standard"), 0);
    QCOMPARE(zeros("lsq-simple"), 0);
    QCOMPARE(zeros("clipped"), 40);
  }

  void every_estimator_equals_autograd() {
    for (const int bits : {2, 3, 4, 8}) {
      const auto peer = [bits](const std::string& name) {
        return peer_floats(QString("%1/%2").arg(bits).arg(name.c_str()));
      };
      const Floats x = peer("x");
      const Floats g = peer("g");
      const SteSettings settings{.bits = bits, .step = peer("step").at(0)};
      for (const Estimator& estimator : parse_estimators({})) {
        const Floats expected = peer(estimator.name);
        QCOMPARE(expected.size(), 3 * x.size());
        const Pass out = pass(estimator.name, x, g, settings);
        for (std::size_t i = 0; i < x.size(); ++i) {
          QS_NEAR(out.forward[i], expected[i], 0);
          QS_NEAR(out.gradient[i], expected[x.size() + i], 1e-6);
          // Autograd subtracts g u from g q, and loses their last bits.
          QS_NEAR(pass(estimator.name, Floats(16, x[i]), Floats(16, g[i]), settings).step_gradient / 16,
                  expected[2 * x.size() + i], 4e-7 * std::abs(g[i]) * (1 + std::abs(x[i]) / *settings.step));
        }
      }
      Floats slopes(x.size());
      current_engine().backend.make_queue()->gradients().smooth(settings.smoothing(settings.starting_step(0)),
                                                                x.data(), x.size(), slopes.data());
      for (std::size_t i = 0; i < x.size(); ++i) QS_NEAR(slopes[i], peer("smoothed").at(i), 1e-6);
    }
  }

  void a_probe_by_hand() {
    // u is 0.25, -1, 3, 6 and -5; the last two are clipped.
    const ProbeResult result =
        probed({0.5, -2, 6, NAN, 12, -10}, {parse_estimators({"lsq-paper", "clipped"}), {.step = 2}, 2.0});
    const ProbeMetrics paper = result.metrics(result.tensors[0], 0);
    QCOMPARE(paper.dead_share, 0.6);
    QCOMPARE(paper.clipped_share, 0.4);
    QS_NEAR(*paper.norm_ratio, std::sqrt(0.4), 1e-12);
    QS_NEAR(*paper.step_gradient, 2 * (-0.25 + 0 + 3 + 3 - 4) / std::sqrt(5 * 3), 1e-12);
    // The smoothed slopes there are 1.0000, 0.9856, 0.4928, 0.0000 and 0.0089.
    QS_NEAR(*paper.cosine,
            (1 + 0.9856) / std::sqrt(2 * (1 + 0.9856 * 0.9856 + 0.4928 * 0.4928 + 0.0089 * 0.0089)), 1e-4);
    QCOMPARE(result.metrics(result.tensors[0], 1).step_gradient, 0);
    const Table table = probe_table(result);
    QCOMPARE(std::get<std::string>(table.cell(0, *table.find_column("status"))), "non-finite values: 1");
  }

  void a_gaussian_tensor_has_the_shares_of_its_distribution_at_any_thread_count() {
    const ProbeRequest options{parse_estimators({"clipped", "lsq-paper"}), {}, RandomUpstream{3}};
    const ProbeResult result = probed(gaussian(400'000), options);
    const double step = 2 * std::sqrt(2 / std::numbers::pi) / std::sqrt(3);
    QS_NEAR(*result.tensors[0].step, step, 5e-3);
    QS_NEAR(*result.total(0).dead_share, std::erfc(step / std::sqrt(2)), 3e-3);
    QS_NEAR(*result.total(0).norm_ratio, std::sqrt(std::erf(step / std::sqrt(2))), 3e-3);
    const ProbeResult alone = probed(gaussian(400'000), options, 1);
    QVERIFY(alone.tensors[0].sums[1].step == result.tensors[0].sums[1].step);
  }

  void zeros_give_results() {
    const ProbeResult result = probed(Floats(100), {parse_estimators({})});
    QCOMPARE(result.tensors[0].step, kStepFloor);
    for (std::size_t i = 0; i < result.estimators.size(); ++i) {
      const ProbeMetrics metrics = result.metrics(result.tensors[0], i);
      QVERIFY(metrics.dead_share == 0 && metrics.norm_ratio == 1 && metrics.step_gradient == 0);
      QS_NEAR(*metrics.cosine, 1, 1e-9);
    }
    const TensorLearning learning =
        learned(Floats(100), {.estimators = learning_estimators(), .wants_curve = true}).tensors[0];
    QVERIFY(learning.best.mse == 0 && learning.paths[1].points.back().step == kStepFloor);
    QVERIFY(!probed(Floats(9, 1), {parse_estimators({"standard"}), {}, 0.0}).total(0).norm_ratio);
  }

  void learning_one_value_does_not_end_worse() {
    const LearningResult result = learned({0.7F}, {parse_estimators({}), {.step = 0.5}, 100, 0.1, 0.01});
    for (const StepPath& path : result.tensors[0].paths) {
      QS_NEAR(path.points[0].mse, 0.04, 1e-7);
      QVERIFY(path.points.back().mse <= path.points[0].mse);
      // 2 e (q - u) is 2 (-0.2) (-0.4); the paper divides it by the root of Qp.
      const double first = !path.estimator.learns_step()        ? 0
                           : path.estimator.name == "lsq-paper" ? 0.16 / std::sqrt(3)
                                                                : 0.16;
      QS_NEAR(path.points[1].step, 0.5 - 0.1 * first, 1e-7);
    }
  }

  void no_step_on_a_fine_grid_beats_the_minimum() {
    for (const auto& [count, bits] :
         {std::pair(7, 3), std::pair(40, 2), std::pair(200, 4), std::pair(300, 8)}) {
      const Floats values = gaussian(count, bits);
      const StepError best = learned(values, {learning_estimators(), {.bits = bits}, 1}).tensors[0].best;
      QS_NEAR(best.mse, squared_error(values, best.step, bits), 1e-4 * best.mse);
      for (int i = 0; i < 3000; ++i)
        QVERIFY(squared_error(values, 5 * std::exp(-i / 400.0), bits) >= best.mse * (1 - 1e-4));
    }
  }

  void a_large_tensor_learns_its_way_to_the_minimum() {
    const Floats values = gaussian(70'000);
    const TensorLearning learning = learned(values, {learning_estimators(), {}, 60}).tensors[0];
    for (const double factor : {0.9, 0.99, 1.01, 1.1})
      QVERIFY(squared_error(values, learning.best.step * factor, 3) > learning.best.mse);
    QVERIFY(learning.paths[1].points.back().mse < learning.best.mse * 1.005);
    // Its gradient, 2 e^2 / s, is never negative.
    QCOMPARE(learning.paths[0].points.back().step, kStepFloor);
  }

  void a_jump_has_its_exact_place_and_its_owner_at_any_zoom() {
    const CurveRequest options{parse_estimators({"lsq-paper", "ewgs-paper", "fake-quant"}), {.step = 0.25}};
    for (const Interval range : {Interval{-2, 2}, Interval{0.7499999, 0.7500002}}) {
      const CurveTraces traces = trace_curves(options, range, 50);
      QCOMPARE(heights_at(traces.estimators[0].input_gradient, 0.75), Floats({1, 0, 0}));
      QCOMPARE(heights_at(traces.estimators[1].input_gradient, 0.75), Floats({1, 1, 0}));
      QCOMPARE(heights_at(traces.estimators[0].step_gradient, 0.75), Floats({0, 3, 3}));
      for (const auto [x, y] : traces.estimators[0].input_gradient)
        QVERIFY(x <= -1 || x == 0.75 || y == (x < 0.75 ? 1 : 0));
    }
    const CurveTraces traces = trace_curves(options, {-2, 2}, 50);
    QCOMPARE(heights_at(traces.estimators[0].forward, 0.125), Floats({0, 0.25, 0.25}));
    QCOMPARE(heights_at(traces.estimators[2].forward, 0.125), Floats({0, 0, 0.25}));
    QCOMPARE(heights_at(traces.estimators[2].input_gradient, -1.125), Floats({0, 1, 1}));
    QCOMPARE(heights_at(traces.estimators[2].input_gradient, 0.875), Floats({1, 0, 0}));
    QCOMPARE(heights_at(traces.numeric, 0.125), Floats({5000}));
  }

  void the_large_check_holds_on_a_short_head() {
    Execution execution(current_engine().backend);
    QCOMPARE(large_training_check(4096).run(execution).c_str(), "");
  }
};

QTEST_GUILESS_MAIN(EstimatorsTest)
#include "estimators_test.moc"
