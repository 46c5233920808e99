// The calibrated encoder on single matrices.
#include <numeric>

#include "engine/backends/cpu/cpu_backend.h"
#include "engine/calibration/methods/calibrated_encoder.h"
#include "engine/formats/registry.h"
#include "tests/support/checks.h"
#include "tests/support/tensors.h"

using namespace quantscope;
using namespace quantscope::test;

class EncoderTest : public QObject {
  Q_OBJECT

  Execution execution_{cpu_backend(), 2};

  // Neighbouring channels are alike, and every sixteenth is large.
  Hessian correlated_inputs(Count size) {
    Floats inputs = gaussian(16 * size * size / 4, 1);
    for (Count i = 1; i < inputs.size(); ++i) inputs[i] = 0.9F * inputs[i - 1] + 0.4F * inputs[i];
    for (Count i = 0; i < inputs.size(); ++i) inputs[i] *= i % size % 16 == 0 ? 5.0F : 1.0F;
    return full_hessian({inputs.data(), inputs.size() / size, size}, execution_);
  }

  static double cost_of(const Floats& values, const Floats& restored, const Hessian& hessian) {
    const Count size = hessian.size();
    Floats errors(values.size());
    std::ranges::transform(values, restored, errors.begin(), std::minus());
    double cost = 0;
    for (Count i = 0; i < errors.size(); ++i) {
      const float* row = &hessian.full[i % size * size];
      cost += errors[i] * std::inner_product(row, row + size, &errors[i - i % size], 0.0);
    }
    return cost;
  }

  Floats encoded(const Floats& values, const Hessian& hessian, const char* spec, int threads = 2) {
    Execution execution(cpu_backend(), threads);
    const auto source = source_of(values, {values.size() / hessian.size(), hessian.size()});
    const PackedTensor packed =
        CalibratedEncoder(hessian).encode({*source, 0}, parse_format(spec), execution);
    return restored_floats(packed, execution);
  }

 private Q_SLOTS:
  void the_hessian_is_the_mean_outer_product() {
    Floats inputs = {1, 2, 3, -4};
    QCOMPARE(full_hessian({inputs.data(), 2, 2}, execution_).full, (Floats{5, -5, -5, 10}));
    QCOMPARE(diagonal_hessian({inputs.data(), 2, 2}, execution_).diagonal, (Floats{5, 10}));
  }

  void cholesky_solves_a_system_of_several_blocks() {
    constexpr Count kSize = 200;
    const Hessian hessian = correlated_inputs(kSize);
    const Floats solution = gaussian(3 * kSize);
    Floats rows(solution.size());
    for (Count i = 0; i < rows.size(); ++i)
      rows[i] = std::inner_product(&solution[i - i % kSize], &solution[i - i % kSize] + kSize,
                                   &hessian.full[i % kSize * kSize], 0.0F);
    Cholesky(hessian.full, kSize, execution_).solve({rows.data(), 3, kSize}, execution_);
    for (Count i = 0; i < rows.size(); ++i) QS_NEAR(rows[i], solution[i], 5e-3);
    QVERIFY(!Cholesky({1, 2, 2, 1}, 2, execution_).exists());
  }

  // The two inputs are always equal, so only the sum of the weights counts.
  void gptq_makes_up_for_an_error_in_the_next_column() {
    const Hessian hessian{1'000'000, {1, 1}, {1, 1, 1, 1}};
    const Floats restored = encoded({0.9F, 0.4F}, hessian, "int2:block=row");
    QS_NEAR(restored[0] + restored[1], 1.3, 0.02);
  }

  void each_method_beats_the_one_before_in_every_format() {
    constexpr Count kColumns = 256;
    const Hessian full = correlated_inputs(kColumns);
    const Hessian diagonal{full.tokens, full.diagonal};
    const Floats values = gaussian(70 * kColumns, 2);
    const auto source = source_of(values, {70, kColumns});
    const Engine plain{cpu_backend()};
    for (const char* spec : {"q4_0",
                             "q4_1",
                             "q5_0",
                             "q5_1",
                             "q8_0",
                             "iq4_nl",
                             "iq4_xs",
                             "q2_k",
                             "q3_k",
                             "q4_k",
                             "q5_k",
                             "q6_k",
                             "int4:group=32:scale=f16",
                             "int3:group=48:zero=on",
                             "int8:block=row",
                             "int4:block=row:zero=on",
                             "int5:block=64",
                             "nf4",
                             "nf4:scale=dq",
                             "fp4:scale=f16:pack=low",
                             "nvfp4",
                             "mxfp4"}) {
      const double nearest = cost_of(values, plain.restore(plain.pack({*source, 0}, spec)), full);
      const double weighted = cost_of(values, encoded(values, diagonal, spec), full);
      QVERIFY2(weighted < nearest, spec);
      QVERIFY2(cost_of(values, encoded(values, full, spec), full) < 0.85 * weighted, spec);
    }
    // Where blocks reach across rows, the scales are set beforehand.
    for (const char* spec : {"int4", "int3:block=100:zero=on", "nf4:block=96:scale=dq"})
      QVERIFY2(cost_of(values, encoded(values, full, spec), full) <
                   0.85 * cost_of(values, plain.restore(plain.pack({*source, 0}, spec)), full),
               spec);
    QCOMPARE(encoded(values, full, "q4_k", 1), encoded(values, full, "q4_k", 3));
  }

  void dead_channels_and_odd_values_give_finite_results() {
    Floats inputs = gaussian(256);  // one token
    std::fill_n(inputs.begin(), 200, 0.0F);
    Floats values = gaussian(std::size_t{4} * 256);
    std::fill_n(values.begin(), 256, 0.0F);
    values[300] = 1e30F;
    std::fill_n(&values[512], 256, 1e-30F);
    for (const Count tokens : {0, 1}) {
      for (const char* spec :
           {"q4_k", "iq4_xs", "q5_1", "int4:group=32:zero=on", "int4:group=32:scale=f16", "nf4:scale=dq"}) {
        const Floats restored = encoded(values, full_hessian({inputs.data(), tokens, 256}, execution_), spec);
        QVERIFY2(std::ranges::all_of(restored, math::is_finite), spec);
        QVERIFY2(std::count(restored.begin(), restored.begin() + 256, 0.0F) == 256, spec);
      }
    }
  }
};

QTEST_GUILESS_MAIN(EncoderTest)
#include "encoder_test.moc"
