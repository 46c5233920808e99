// Against what tests/peers/make_format_fixtures.py had PyTorch, torchao, bitsandbytes and ggml write, and
// against the definitions.
#include <cfloat>

#include "engine/checkpoints/open_source.h"
#include "engine/formats/families.h"
#include "engine/quantize/packing.h"
#include "tests/support/checks.h"
#include "tests/support/files.h"
#include "tests/support/tensors.h"

using namespace quantscope;
using namespace quantscope::test;

class FormatsTest : public QObject {
  Q_OBJECT

  using Bytes = std::vector<std::uint8_t>;
  std::shared_ptr<const TensorSource> peers_ = open_source(fixture("formats.safetensors").toStdString());

  [[nodiscard]] TensorView view(const std::string& name) const {
    return {*peers_, peers_->catalog().index_of(name)};
  }

  [[nodiscard]] Floats floats(const std::string& name) const {
    const TensorView tensor = view(name);
    Floats stored(tensor.size());
    Floats values(tensor.size());
    tensor.read({0, tensor.size()}, stored.data());
    convert_to_float({stored.data(), tensor.info().dtype, tensor.size()}, values.data());
    return values;
  }

  [[nodiscard]] std::vector<std::string> specs_with(const std::string& ending) const {
    std::vector<std::string> specs;
    for (const TensorInfo& info : peers_->catalog().tensors) {
      if (info.name.ends_with(ending)) specs.push_back(info.name.substr(0, info.name.find('|')));
    }
    return specs;
  }

  static PackedTensor packed_as(const Floats& values, const Format& format) {
    Execution execution(current_engine().backend);
    return quantize({*source_of(values), 0}, format, execution);
  }

  // Every finite code, then what lies just below, on and just above each boundary, and what is too large.
  static void check_minifloat(math::Minifloat type) {
    const int fractions = 1 << type.fraction_bits;
    const int bias = (1 << (type.exponent_bits - 1)) - 1;
    const auto value_of = [&](int code) {
      const int exponent = code / fractions;
      return std::ldexp(code % fractions / static_cast<double>(fractions) + (exponent > 0 ? 1 : 0),
                        std::max(exponent, 1) - bias);
    };
    Floats values;
    std::vector<int> codes;
    int code = 0;
    for (; value_of(code) < type.largest; ++code) {
      const auto middle = static_cast<float>((value_of(code) + value_of(code + 1)) / 2);
      values.insert(values.end(), {static_cast<float>(value_of(code)), std::nextafter(middle, 0.0F), middle,
                                   std::nextafter(middle, FLT_MAX)});
      codes.insert(codes.end(), {code, code, code + code % 2, code + 1});
    }
    values.insert(values.end(), {type.largest, FLT_MAX});
    codes.insert(codes.end(), {code, code});
    Format format = parse_format("f16");
    math::Coding& coding = std::get<ScaledFormat>(format.storage).coding;
    coding.minifloat = type;
    coding.bits = type.magnitude_bits() + 1;
    for (const unsigned negative : {0U, 1U}) {
      const PackedTensor packed = packed_as(values, format);
      const Floats restored = current_engine().restore(packed);
      std::size_t wrong = 0;
      for (std::size_t i = 0; i < values.size(); ++i) {
        unsigned stored = 0;
        for (std::size_t bit = 0, at = i * format.bits(); bit < format.bits(); ++bit, ++at)
          stored |= (packed.codes[at / 8] >> at % 8 & 1U) << bit;
        wrong += stored == (negative << type.magnitude_bits() | codes[i]) &&
                         restored[i] == std::copysign(value_of(codes[i]), values[i])
                     ? 0
                     : 1;
        values[i] = -values[i];
      }
      QCOMPARE(wrong, 0U);
    }
  }

 private Q_SLOTS:
  void initTestCase_data() { add_backend_rows(); }

  void fixed_encodings_have_their_peers_bytes_and_values() {
    QCOMPARE(specs_with("|stored").size(), 34U);
    for (const std::string& spec : specs_with("|stored")) {
      const PackedTensor packed = current_engine().pack(view("small"), spec);
      Floats stored(packed.codes.begin(), packed.codes.end());
      stored.insert(stored.end(), packed.scales.begin(), packed.scales.end());
      QVERIFY2(stored == floats(spec + "|stored"), spec.c_str());
      QVERIFY2(current_engine().restore(packed) == floats(spec + "|restored"), spec.c_str());
      QCOMPARE(stored_size(packed.format, 1024, 256).total(), stored.size() + (spec == "nvfp4" ? 4 : 0));
    }
  }

  void searches_come_within_a_tenth_of_a_decibel() {
    QCOMPARE(specs_with("|figures").size(), 9U);
    for (const std::string& spec : specs_with("|figures")) {
      const Floats figures = floats(spec + "|figures");
      QCOMPARE(current_engine().pack(view("large"), spec).bytes(), static_cast<Count>(figures[0]));
      QS_NEAR(current_engine().measure(view("large"), spec).sqnr_db().value(), figures[1], 0.1);
    }
  }

  void q2_k_breaks_ties_as_ggml_does() {
    QVERIFY(current_engine().restore(current_engine().pack(view("outliers"), "q2_k")) ==
            floats("q2_k|outliers"));
  }

  // The best uniform quantizer of 15 levels for a Gaussian has an error of 0.01289 (Max, 1960).
  void one_scale_is_searched_over_many_chunks() {
    QS_NEAR(current_engine().measure(gaussian(300'000), "int4:clip=mse").mse().value(), 0.01289, 0.0003);
  }

  void minifloats_at_every_code_and_boundary() {
    for (const math::Minifloat type : {math::Minifloat{2, 1, 6},
                                       {2, 3, 7.5},
                                       {4, 3, 448},
                                       {5, 2, 57344},
                                       {5, 10, 65504},
                                       {8, 7, 0x1.FEp127F}})
      check_minifloat(type);
  }

  void a_new_member_needs_only_its_entry() {
    Floats values(32, 0.26F);
    values[0] = 14.2F;  // under the scale 2, its steps are 1 up there, and 0.25 near zero
    const PackedTensor packed =
        packed_as(values, Format{.storage = mx_entry("mxfp6", "", {2, 3, 7.5}).build({{"scale", "floor"}})});
    QCOMPARE(packed.bytes(), 25U);
    QCOMPARE(current_engine().restore(packed)[0], 14.0F);
    QCOMPARE(current_engine().restore(packed)[31], 0.25F);
  }

  void zeros_and_tiny_and_huge_values_stay_finite() {
    for (const std::string& spec : surveyed_format_specs()) {
      QVERIFY2(current_engine().round_trip(Floats(256), spec) == Floats(256), spec.c_str());
      for (const float size : {FLT_TRUE_MIN, 1e-30F, 1e-9F, 1e9F, FLT_MAX}) {
        Floats values(256, size);
        values[3] = -size;
        const Floats restored = current_engine().round_trip(values, spec);
        QVERIFY2(std::ranges::all_of(restored, math::is_finite), spec.c_str());
        QVERIFY2(size < 1 || (restored[0] > 0 && restored[3] < 0), spec.c_str());
      }
    }
    QCOMPARE(current_engine().round_trip(Floats(32, 1e-9F), "q8_0"), Floats(32));
    QCOMPARE(current_engine().round_trip(Floats(32, 1e9F), "q8_0"), Floats(32, 127 * 65504));
    QCOMPARE(current_engine().pack({1e-9F, -1e-9F}, "int8:scale=f16").codes, (Bytes{0, 0}));
    QCOMPARE(current_engine().round_trip(Floats(32, 7), "mxfp4"), Floats(32, 6));
    QCOMPARE(current_engine().round_trip(Floats(32, 7), "mxfp4:scale=ceil"), Floats(32, 8));
  }

  void an_own_codebook_is_sorted_scaled_and_packed_to_its_width() {
    const Floats values = {8, -8, 3, -1, 0};
    for (const char* levels :
         {"4,-4,1,-1,1", "[-1, -0.25, 0.25, 1]", "-1;-0,25;0,25;1", "−1 -0.25 0.25 +1"}) {
      const PackedTensor packed = current_engine().pack(values, std::string("codebook:levels=") + levels);
      QCOMPARE(packed.codes, (Bytes{0b01'10'00'11, 0b01}));
      QCOMPARE(current_engine().restore(packed), (Floats{8, -8, 2, -2, -2}));
    }
    // It has no zero, so a zero has an error, and a NaN has none.
    const ErrorMetrics metrics = current_engine().measure({8, 0, NAN}, "codebook:levels=-4,-1,1,4");
    QCOMPARE(metrics.sums.noise, 4.0);
    QCOMPARE(metrics.sums.zeroed, 0U);
  }

  void fit4_beats_nf4_with_its_table_counted() {
    const Floats values = gaussian(65'537);
    QVERIFY(current_engine().measure(values, "fit4").sqnr_db().value() >
            current_engine().measure(values, "nf4").sqnr_db().value() + 1.7);
    QCOMPARE(current_engine().pack(values, "fit4").bytes(), 32'769U + 2 * 2049 + 64);
  }

  void bad_specs_list_what_is_allowed() {
    const auto refusal = [](const char* spec) { return error_of([&] { parse_format(spec); }); };
    QS_CONTAINS(refusal("q4_k:block=32"), "unknown option 'block'");
    QS_CONTAINS(refusal("mxfp4:zero=on"), "it takes scale=floor|ceil");
    QS_CONTAINS(refusal("int4:block=32:group=32"), "block or group, not both");
    QS_CONTAINS(refusal("int4:clip=p101"), "clip must be none, mse, a percentile");
    for (const char* spec :
         {"codebook", "codebook:levels=-1,0 1", "codebook:levels=0,0", "codebook:levels=0,nan",
          "codebook:levels=0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16"})
      QS_CONTAINS(refusal(spec), "a codebook has 2 to 16 different finite numbers");
    QS_CONTAINS(error_of([] { static_cast<void>(current_engine().pack(Floats(48), "q4_0")); }),
                "rows of 48 do not divide into blocks of 32");
  }
};

QTEST_GUILESS_MAIN(FormatsTest)
#include "formats_test.moc"
