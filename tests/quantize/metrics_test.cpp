// Hand calculations. With an absmax of 127 the INT8 step is 1, so errors can be read off.
#include "tests/support/checks.h"
#include "tests/support/tensors.h"

using namespace quantscope;
using namespace quantscope::test;

class MetricsTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void initTestCase_data() { add_backend_rows(); }

  void totals_follow_their_definitions() {
    const ErrorMetrics metrics = current_engine().measure({127, 0.25F, -1.5F, 0}, "int8");  // 127, 0, -2, 0
    const double signal = 127 * 127 + 0.0625 + 2.25;
    QS_NEAR(metrics.mse().value(), 0.3125 / 4, 1e-9);
    QS_NEAR(metrics.rmse().value(), std::sqrt(0.3125 / 4), 1e-9);
    QS_NEAR(metrics.mae().value(), 0.75 / 4, 1e-9);
    QS_NEAR(metrics.max_abs_error().value(), 0.5, 0);
    QS_NEAR(metrics.sqnr_db().value(), 10 * std::log10(signal / 0.3125), 1e-6);
    QS_NEAR(metrics.cosine().value(), (127 * 127 + 3) / std::sqrt(signal * (127 * 127 + 4)), 1e-9);
    QS_NEAR(metrics.zeroed_share().value(), 1.0 / 3, 1e-12);
  }

  void rows_leave_out_zeros_and_take_the_lower_median() {
    // Exact; all zeros; dead, at 0 dB; 1.25 -> 1, at 20 log 5; 2.5 -> 2 with 5 exact, at 10 log 125.
    const ErrorMetrics metrics =
        current_engine().measure({127, 1, 0, 0, 0.25F, -0.25F, 1.25F, 0, 2.5F, 5}, "int8", {5, 2});
    QS_NEAR(metrics.worst_row_sqnr_db.value(), 0, 1e-9);
    QS_NEAR(metrics.median_row_sqnr_db.value(), 13.98, 1e-9);
    QCOMPARE(metrics.dead_rows, 1U);
  }

  void an_exact_round_trip_is_infinite() {
    for (const Floats& values : {Floats{127, -3, 0}, Floats{0, 0}}) {
      const ErrorMetrics metrics = current_engine().measure(values, "int8");
      QS_NEAR(metrics.sqnr_db().value(), HUGE_VAL, 0);
      QS_NEAR(metrics.cosine().value(), 1, 0);
    }
    QVERIFY(!current_engine().measure({0, 0}, "int8").median_row_sqnr_db);
  }

  void the_cosine_is_empty_where_only_one_side_is_zero() {
    const ErrorMetrics metrics = current_engine().measure({1e-20F, -1e-20F}, "int8");
    QVERIFY(!metrics.cosine());
    QS_NEAR(metrics.sqnr_db().value(), 0, 1e-9);
  }

  void non_finite_values_are_counted_and_left_out() {
    const ErrorMetrics metrics = current_engine().measure({NAN, 127, INFINITY, 0.25F, -INFINITY}, "int8");
    QCOMPARE(metrics.sums.nonfinite, 3U);
    QS_NEAR(metrics.mse().value(), 0.0625 / 2, 1e-9);
    QVERIFY(!current_engine().measure({NAN, NAN}, "nf4").mse());

    const std::vector<double> wide = {1e300, 127, -1e39, 0.25};
    const MemorySource source(wide.data(), 32, DType::f64, {4});
    QCOMPARE(current_engine().measure(TensorView(source, 0), "int8").sums.nonfinite, 2U);
  }

  void squares_beyond_float32_change_no_ratio() {
    const Floats plain = gaussian(3000);
    const ErrorMetrics expected = current_engine().measure(plain, "nf4", {10, 300});
    for (const int exponent : {100, -83, -70}) {
      Floats scaled = plain;
      for (float& value : scaled) value = std::ldexp(value, exponent);
      const ErrorMetrics metrics = current_engine().measure(scaled, "nf4", {10, 300});
      QS_NEAR(metrics.sqnr_db().value(), expected.sqnr_db().value(), 1e-4);
      QS_NEAR(metrics.worst_row_sqnr_db.value(), expected.worst_row_sqnr_db.value(), 1e-4);
      QS_NEAR(metrics.cosine().value(), expected.cosine().value(), 1e-7);
    }
  }
};

QTEST_GUILESS_MAIN(MetricsTest)
#include "metrics_test.moc"
