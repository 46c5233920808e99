#include <numeric>

#include "engine/analyses/gradients/ste_training_report.h"
#include "engine/backends/cpu/cpu_backend.h"
#include "tests/support/checks.h"

using namespace quantscope;

class DigitsTest : public QObject {
  Q_OBJECT

  static TrainingResult trained(const TrainingRequest& options, int threads = 2) {
    Execution execution(cpu_backend(), threads);
    return train_estimators(options, execution);
  }

  // Plain loops in doubles.
  static double loss_by_hand(const std::vector<std::vector<double>>& p, const DigitImages& images) {
    double loss = 0;
    for (Count image = 0; image < images.size(); ++image) {
      std::vector<double> logits = p[3];
      for (Count unit = 0; unit < 128; ++unit) {
        const double sum = std::inner_product(&p[0][unit * 64], &p[0][unit * 64] + 64,
                                              &images.pixels[image * 64], p[1][unit]);
        for (Count digit = 0; digit < 10; ++digit)
          logits[digit] += p[2][digit * 128 + unit] * std::max(sum, 0.0);
      }
      double total = 0;
      for (const double logit : logits) total += std::exp(logit);
      loss += std::log(total) - logits[static_cast<Count>(images.labels[image])];
    }
    return loss / static_cast<double>(images.size());
  }

 private Q_SLOTS:
  void the_split_is_that_of_the_manual() {
    QCOMPARE(digits().test.size(), 360U);
    QCOMPARE(digits().training.size(), 1437U);
    // The data set begins with 0 to 9 in order, and its first row of pixels is 0 0 5 13 9 1 0 0.
    QCOMPARE(std::vector(digits().test.labels.begin(), digits().test.labels.begin() + 2),
             std::vector({0, 5}));
    QCOMPARE(digits().training.labels[4], 6);
    QCOMPARE(digits().test.pixels[3], 13.0F / 16);
  }

  void gradients_equal_finite_differences() {
    const Tensors parameters = digits_network::starting_parameters(1);
    DigitImages images;
    for (Count image = 0; image < 12; ++image) images.add(digits().training, image);
    Tensors gradients;
    const double loss = digits_network::find_gradients(parameters, images, gradients);
    std::vector<std::vector<double>> wide;
    for (const auto& tensor : parameters) wide.emplace_back(tensor.begin(), tensor.end());
    QS_NEAR(loss, loss_by_hand(wide, images), 1e-6);
    for (std::size_t tensor = 0; tensor < wide.size(); ++tensor) {
      for (std::size_t i = 0; i < wide[tensor].size(); i += wide[tensor].size() / 40 + 1) {
        const auto loss_at = [&](double shift) {
          wide[tensor][i] = parameters[tensor][i] + shift;
          return loss_by_hand(wide, images);
        };
        QS_NEAR(gradients[tensor][i], (loss_at(1e-7) - loss_at(-1e-7)) / 2e-7, 1e-7);
        wide[tensor][i] = parameters[tensor][i];
      }
    }
  }

  void two_bit_lsq_trains_where_rounding_afterwards_fails() {
    const TrainingResult result =
        trained({.estimators = parse_estimators({"lsq-paper"}), .settings = {.bits = 2}, .seeds = 3});
    const auto accuracy = [&](const char* name) {
      return spread_over_seeds(result.runs_of(name), &TrainingPoint::test_accuracy).back();
    };
    QVERIFY(accuracy("lsq-paper").seeds == 3 && accuracy("lsq-paper").step == 1500);
    QVERIFY(accuracy("lsq-paper").mean >= 0.95);
    QVERIFY(accuracy("float32").mean >= 0.96);
    QVERIFY(accuracy("round-after").mean < 0.5);
  }

  void a_run_repeats_at_any_thread_count() {
    const TrainingRequest options{
        .estimators = parse_estimators({"standard", "clipped"}), .steps = 3, .seeds = 1};
    const TrainingResult one = trained(options, 1);
    const TrainingResult two = trained(options, 2);
    for (std::size_t i = 0; i < one.runs.size(); ++i)
      QVERIFY(one.runs[i].points.back().loss == two.runs[i].points.back().loss);
    QCOMPARE(one.runs[2].points.back().dead_share, 0);
    // Weights uniform in ±b have the step b/√3, and Adam's first update moves each by at most 0.001.
    QS_NEAR(*one.runs[3].points[0].dead_share, 1 - 1 / std::sqrt(3), 0.02);
    QVERIFY(!one.runs[2].points[0].flip_rate);
    QVERIFY(one.runs[2].points[1].flip_rate > 0.005 && one.runs[2].points[1].flip_rate < 0.025);
  }

  void a_run_that_diverges_says_when() {
    const TrainingResult result =
        trained({.estimators = parse_estimators({"standard"}), .steps = 500, .seeds = 1, .rate = 1e30});
    // After one update the weights are 1e30, and the next forward pass overflows.
    QCOMPARE(result.runs[0].diverged_at, 1U);
    QCOMPARE(result.runs[0].points.back().step, 1U);
    QS_CONTAINS(training_finding(result).c_str(), "float32 diverged at step 1");
  }
};

QTEST_GUILESS_MAIN(DigitsTest)
#include "digits_test.moc"
