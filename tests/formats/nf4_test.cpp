#include <cfloat>

#include "engine/math/dynamic_table.h"
#include "tests/support/checks.h"
#include "tests/support/files.h"
#include "tests/support/tensors.h"

using namespace quantscope;
using namespace quantscope::test;

class Nf4Test : public QObject {
  Q_OBJECT

  using Bytes = std::vector<std::uint8_t>;

  // From the QLoRA paper.
  const Floats levels_ = {-1.0F,         -0.6961928F, -0.52507305F, -0.39491749F, -0.28444138F, -0.18477343F,
                          -0.091050036F, 0.0F,        0.0795803F,   0.1609302F,   0.2461123F,   0.33791524F,
                          0.44070983F,   0.562617F,   0.72295684F,  1.0F};

 private Q_SLOTS:
  void initTestCase_data() { add_backend_rows(); }

  void each_level_has_its_code_in_either_nibble_order() {
    const Engine engine = current_engine();
    QCOMPARE(engine.pack(levels_, "nf4").codes, (Bytes{0x01, 0x23, 0x45, 0x67, 0x89, 0xAB, 0xCD, 0xEF}));
    QCOMPARE(engine.pack(levels_, "nf4:block=16:pack=low").codes,
             (Bytes{0x10, 0x32, 0x54, 0x76, 0x98, 0xBA, 0xDC, 0xFE}));
    QCOMPARE(engine.round_trip(levels_, "nf4"), levels_);
    QCOMPARE(engine.round_trip(levels_, "nf4:pack=low"), levels_);
  }

  void a_tie_takes_the_lower_level() {
    for (std::size_t i = 0; i + 1 < levels_.size(); ++i) {
      const float middle = (levels_[i] + levels_[i + 1]) / 2;
      QCOMPARE(current_engine().round_trip(
                   {1, std::nextafter(middle, -1.0F), middle, std::nextafter(middle, 1.0F)}, "nf4"),
               (Floats{1, levels_[i], levels_[i], levels_[i + 1]}));
    }
  }

  void ends_are_filled_with_the_code_for_zero() {
    QCOMPARE(current_engine().pack({1, -1, 1}, "nf4").codes, (Bytes{0xF0, 0xF7}));
    QCOMPARE(current_engine().pack({1, -1, 1}, "nf4:block=8:pack=low").codes,
             (Bytes{0x0F, 0x7F, 0x77, 0x77}));
  }

  void sizes_are_as_stored() {
    const Engine engine = current_engine();
    const PackedTensor idle = engine.pack(gaussian(130), "nf4:scale=f16:pack=low");
    QCOMPARE(idle.codes.size(), 3U * 32);
    QCOMPARE(idle.scales.size(), 3U * 2);
    const Floats values = gaussian(65536);
    QCOMPARE(engine.pack(values, "nf4").bytes(), 36864U);            // 4.5 bits
    QCOMPARE(engine.pack(values, "nf4:scale=f16").bytes(), 34816U);  // 4.25 bits
    QCOMPARE(engine.pack(values, "nf4:scale=dq").bytes(), 32768U + 1024 + 4 * 4 + 4);
  }

  void a_half_scale_is_rounded_after_the_codes_are_chosen_and_saturates() {
    QCOMPARE(current_engine().round_trip({2049, -2049}, "nf4:scale=f16"), (Floats{2048, -2048}));
    QCOMPARE(current_engine().round_trip({1e9F, 0.72295684e9F}, "nf4:scale=f16"),
             (Floats{65504, 0.72295684F * 65504}));
  }

  void double_quantization_centres_the_scales() {
    const PackedTensor packed = current_engine().pack({1, 0, -2, 0, 6, 0, 3, 0}, "nf4:block=2:scale=dq");
    QCOMPARE(packed.scale_offset, 3.0F);
    QCOMPARE(packed.group_absmax, Floats{3});
    const Floats table = values_in<float>(peer_bytes("dynamic_table"));
    const Floats centred = {-2.0F / 3, -1.0F / 3, 1, 0};
    const Floats restored = current_engine().restore(packed);
    for (std::size_t block = 0; block < centred.size(); ++block) {
      const auto nearest = std::min_element(table.begin(), table.end(), [&](float a, float b) {
        return std::abs(a - centred[block]) < std::abs(b - centred[block]);
      });
      QCOMPARE(packed.scales[block], nearest - table.begin());
      QS_NEAR(std::abs(restored[2 * block]), *nearest * 3 + 3, 1e-6);
    }
    // Equal scales leave nothing to divide by.
    QCOMPARE(current_engine().round_trip({2, 0, -2, 0}, "nf4:block=2:scale=dq"), (Floats{2, 0, -2, 0}));
  }

  void the_dynamic_table_is_that_of_bitsandbytes() {
    const Floats table = values_in<float>(peer_bytes("dynamic_table"));
    QCOMPARE(table.size(), 256U);
    for (int code = 0; code < 256; ++code) {
      const float entry = math::dynamic_value(math::Sign::both, code);
      QS_NEAR(entry, table[static_cast<std::size_t>(code)], 3e-7F * std::abs(entry));
      QCOMPARE(math::dynamic_code(math::Sign::both, entry), code);
      if (code == 255) continue;
      const float next = math::dynamic_value(math::Sign::both, code + 1);
      const float middle = (entry + next) / 2;
      for (const float value : {std::nextafter(middle, -2.0F), middle, std::nextafter(middle, 2.0F)}) {
        QCOMPARE(math::dynamic_code(math::Sign::both, value),
                 2.0 * value <= double{entry} + next ? code : code + 1);
      }
    }
  }

  void zeros_and_extremes_stay_finite() {
    const Engine engine = current_engine();
    QCOMPARE(engine.pack({0, 0}, "nf4").codes, Bytes{0x77});
    QCOMPARE(engine.pack({NAN, 1, -INFINITY, 0}, "nf4").codes, (Bytes{0x7F, 0x77}));
    QCOMPARE(engine.pack({1e-38F, 1e-44F}, "nf4").codes, Bytes{0xF7});
    for (const char* spec : {"nf4:block=2", "nf4:block=2:scale=f16", "nf4:block=2:scale=dq"}) {
      for (const float value :
           engine.round_trip({FLT_MAX, -FLT_MAX, FLT_TRUE_MIN, 0, 0, 0, FLT_MAX, 1}, spec)) {
        QVERIFY2(std::isfinite(value), spec);
      }
    }
  }

  void decoding_names_the_part_that_disagrees() {
    const Engine engine = current_engine();
    const PackedTensor good = engine.pack(gaussian(128), "nf4:scale=dq");
    const auto error_after = [&](const std::function<void(PackedTensor&)>& damage) {
      PackedTensor packed = good;
      damage(packed);
      return error_of([&] { std::ignore = engine.restore(packed); });
    };
    QS_CONTAINS(error_after([](PackedTensor& p) { p.codes.pop_back(); }), "codes: expected 64 bytes, got 63");
    QS_CONTAINS(error_after([](PackedTensor& p) { p.scales.push_back(0); }),
                "scales: expected 2 bytes, got 3");
    QS_CONTAINS(error_after([](PackedTensor& p) { p.group_absmax.clear(); }), "group scales");
    QS_CONTAINS(error_after([](PackedTensor& p) { p.columns = 130; }), "shape 1x130");
  }

  void an_empty_tensor_cannot_be_packed() {
    QS_CONTAINS(error_of([] { std::ignore = current_engine().pack(Floats(), "nf4"); }), "is empty");
  }
};

QTEST_GUILESS_MAIN(Nf4Test)
#include "nf4_test.moc"
