#include <algorithm>
#include <cfloat>

#include "engine/formats/registry.h"
#include "engine/quantize/packing.h"
#include "tests/support/checks.h"
#include "tests/support/files.h"
#include "tests/support/tensors.h"

using namespace quantscope;
using namespace quantscope::test;

class Int8Test : public QObject {
  Q_OBJECT

  static std::vector<std::int8_t> codes(const PackedTensor& packed) {
    return values_in<std::int8_t>(bytes_of(packed.codes));
  }
  static Floats scales(const PackedTensor& packed) { return values_in<float>(bytes_of(packed.scales)); }

 private Q_SLOTS:
  void initTestCase_data() { add_backend_rows(); }

  void sizes_count_codes_and_scales() {
    const Engine engine = current_engine();
    QCOMPARE(engine.pack(gaussian(1024), "int8:block=64").bytes(), 1088U);
    QCOMPARE(scales(engine.pack(gaussian(100), "int8:block=64")).size(), 2U);
    QCOMPARE(engine.round_trip(gaussian(100), "int8:block=64").size(), 100U);
    QCOMPARE(scales(engine.pack(gaussian(300), "int8:block=100")).size(), 3U);
    QCOMPARE(engine.pack(gaussian(60), "int8:block=row", {5, 3, 4}).bytes(), 60U + 5 * 4);
    QCOMPARE(engine.pack(gaussian(60), "int8:block=row").bytes(), 64U);
  }

  void halves_go_to_even_or_away() {
    const Floats values = {127, 0.5F, 1.5F, 2.5F, -0.5F, -2.5F, 0.49999997F, 126.5F};
    QCOMPARE(codes(current_engine().pack(values, "int8")),
             (std::vector<std::int8_t>{127, 0, 2, 2, 0, -2, 0, 126}));
    QCOMPARE(codes(current_engine().pack(values, "int8:round=away")),
             (std::vector<std::int8_t>{127, 1, 2, 3, -1, -3, 0, 127}));
  }

  void a_short_last_block_has_its_own_scale() {
    QCOMPARE(scales(current_engine().pack({254, 1, 2, 127}, "int8:block=3")), (Floats{2, 1}));
  }

  void zeros_come_back_as_zeros() {
    const Floats zeros(70, 0);
    QCOMPARE(scales(current_engine().pack(zeros, "int8")), Floats{1e-12F});
    QCOMPARE(scales(current_engine().pack(zeros, "int8:block=64")), (Floats{1, 1}));
    QCOMPARE(current_engine().round_trip(zeros, "int8:block=64"), zeros);
  }

  void extremes_keep_their_sign_and_stay_finite() {
    const Floats huge = current_engine().round_trip({1e30F, -1e30F}, "int8");
    QS_NEAR(huge[0], 1e30, 1e24);
    QS_NEAR(huge[1], -1e30, 1e24);
    const Floats largest = current_engine().round_trip({FLT_MAX, -FLT_MAX}, "int8");
    QS_NEAR(largest[0], FLT_MAX, 1e32);
    QS_NEAR(largest[1], -FLT_MAX, 1e32);
    // The scale underflows to zero, and so is one.
    QCOMPARE(current_engine().round_trip({FLT_TRUE_MIN, 0}, "int8:block=2"), (Floats{0, 0}));
  }

  void decoding_accepts_minus_128() {
    const PackedTensor packed{
        parse_format("int8"), 1, 3, {0x80, 0, 127}, values_in<std::uint8_t>(bytes_of(Floats{0.1F}))};
    const Floats restored = current_engine().restore(packed);
    QCOMPARE(restored[0], -12.8F);
    QCOMPARE(restored[1], 0.0F);
    QCOMPARE(restored[2], 12.7F);
  }

  void non_finite_values_are_coded_as_zero() {
    QCOMPARE(codes(current_engine().pack({NAN, 127, INFINITY, -INFINITY, -3}, "int8")),
             (std::vector<std::int8_t>{0, 127, 0, 0, -3}));
  }

  void restoring_to_half_saturates() {
    Execution execution(current_engine().backend);
    std::vector<std::uint16_t> halves(2);
    restore(current_engine().pack({1e9F, -1e9F}, "int8"), DType::f16, halves.data(), 4, execution);
    QCOMPARE(halves, (std::vector<std::uint16_t>{0x7BFF, 0xFBFF}));
  }

  void an_empty_tensor_has_no_codes_and_no_metrics() {
    QVERIFY(current_engine().pack(Floats(), "int8").codes.empty());
    QVERIFY(current_engine().round_trip(Floats(), "int8:block=4").empty());
    QVERIFY(!current_engine().measure(Floats(), "int8").sqnr_db());
  }

  void short_buffers_are_errors_with_both_sizes() {
    Floats values(10);
    QS_CONTAINS(error_of([&] { MemorySource(values.data(), 40, DType::f32, {3, 4}); }),
                "expected 48 bytes, got 40");
    Execution execution(current_engine().backend);
    const PackedTensor packed = current_engine().pack(values, "int8");
    QS_CONTAINS(error_of([&] { restore(packed, DType::f64, values.data(), 40, execution); }),
                "expected 80 bytes, got 40");
  }
};

QTEST_GUILESS_MAIN(Int8Test)
#include "int8_test.moc"
