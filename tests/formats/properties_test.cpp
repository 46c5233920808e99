#include <rapidcheck.h>

#include <cfloat>

#include "engine/backends/cpu/cpu_backend.h"
#include "engine/devices/reference_comparison.h"
#include "engine/formats/registry.h"
#include "engine/quantize/measure.h"
#include "tests/support/checks.h"
#include "tests/support/files.h"
#include "tests/support/tensors.h"

using namespace quantscope;
using namespace quantscope::test;

namespace {

template <class T>
T between(T least, T most) {
  return *rc::gen::resize(100, rc::gen::inRange<T>(least, most + 1));
}

// One of these entries, or any, with any value for each of its options.
std::string any_spec(const std::vector<std::string>& names = {}) {
  const FormatEntry& entry = names.empty()
                                 ? format_registry()[between<std::size_t>(0, format_registry().size() - 1)]
                                 : *FormatSpec::parse(*rc::gen::elementOf(names)).entry;
  OptionValues values;
  for (const OptionInfo& option : entry.options) {
    if (option.key == kRotateOption) continue;  // It has no packed form.
    std::vector<std::string> choices = option.words;
    if (option.number == OptionInfo::Number::whole) {
      for (const int most : {4, 40, 300, 1500}) choices.push_back(std::to_string(2 * between(1, most)));
      if (entry.family != "codebook") choices.push_back(std::to_string(between(1, 70)));
      choices.emplace_back("64");
    }
    values[option.key] = *rc::gen::elementOf(choices);
  }
  values.erase(values.contains("group") && between(0, 1) == 0 ? "block" : "group");
  return compose_spec(entry.name, values, entry.options);
}

// A length that the format can hold as a row.
Count any_length(const std::string& spec, Count most) {
  const Format format = parse_format(spec);
  auto length = between<Count>(1, most);
  while (!format.obstacle(length).empty()) ++length;
  return length;
}

Floats any_values(Count count, int least_exponent, int most_exponent) {
  Floats values = gaussian(count, between(0, 1000));
  const int exponent = between(least_exponent, most_exponent);
  for (float& value : values) value = std::ldexp(value, exponent);
  return values;
}

}  // namespace

class PropertiesTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void initTestCase() {
    if (qEnvironmentVariableIsEmpty("RC_PARAMS")) qputenv("RC_PARAMS", "seed=1 max_success=400");
  }

  void int8_errs_by_at_most_half_a_scale() {
    QVERIFY(rc::check([] {
      const auto block = between<Count>(1, 200);
      const Floats values = any_values(between<Count>(1, 3000), -100, 100);
      const Engine engine{cpu_backend()};
      const PackedTensor packed = engine.pack(
          values, "int8:block=" + std::to_string(block) + *rc::gen::element<std::string>("", ":round=away"));
      const Floats scales = values_in<float>(bytes_of(packed.scales));
      const Floats restored = engine.restore(packed);
      for (Count i = 0; i < values.size(); ++i) {
        RC_ASSERT(std::abs(restored[i] - values[i]) <= scales[i / block] * (0.5F + 256 * FLT_EPSILON));
      }
    }));
  }

  void nf4_errs_by_at_most_half_its_widest_gap() {
    QVERIFY(rc::check([] {
      const Count block = 2 * between<Count>(1, 100);
      const Floats values = any_values(between<Count>(1, 3000), -100, 100);
      const Engine engine{cpu_backend()};
      const PackedTensor packed = engine.pack(
          values, "nf4:block=" + std::to_string(block) + *rc::gen::element<std::string>("", ":pack=low"));
      const Floats absmax = values_in<float>(bytes_of(packed.scales));
      const Floats restored = engine.restore(packed);
      for (Count i = 0; i < values.size(); ++i)
        RC_ASSERT(std::abs(restored[i] - values[i]) <= absmax[i / block] * 0.15191F);
    }));
  }

  void restored_values_pack_to_the_same_codes() {
    QVERIFY(rc::check([] {
      const std::string spec = any_spec({"int8", "int5", "nf4", "fp8-e4m3", "bf16"});
      const Format format = parse_format(spec);
      RC_PRE(!format.is_double_quantized());  // a small scale may come back below zero
      RC_PRE(format.coding().family != math::Family::affine && format.fitting() == Fitting::none);
      const Engine engine{cpu_backend()};
      const PackedTensor packed = engine.pack(any_values(between<Count>(1, 5000), -4, 8), spec);
      RC_ASSERT(engine.pack(engine.restore(packed), spec).codes == packed.codes);
    }));
  }

  void the_fused_analysis_equals_a_real_round_trip() {
    QVERIFY(rc::check([] {
      const std::string spec = any_spec();
      const Floats values = any_values(any_length(spec, 5000), -30, 30);
      const Floats restored = Engine{cpu_backend()}.round_trip(values, spec);
      double noise = 0;
      for (Count i = 0; i < values.size(); ++i)
        noise += std::pow(static_cast<double>(restored[i]) - values[i], 2);
      RC_ASSERT(std::abs(Engine{cpu_backend()}.measure(values, spec).sums.noise - noise) <= 1e-5 * noise);
    }));
  }

  void every_vector_target_equals_the_reference() {
    QVERIFY(rc::check([] {
      const Format format = parse_format(any_spec());
      const Shape shape = {between<Count>(1, 9),
                           any_length(format.spec, *rc::gen::element<Count>(20, 300, 5000))};
      Floats values = any_values(shape[0] * shape[1], -140, 120);
      for (int i = between(-3, 4); i > 0; --i) {
        values[between<Count>(0, values.size() - 1)] =
            *rc::gen::element(0.0F, NAN, -INFINITY, FLT_MAX, FLT_TRUE_MIN, 1.0F);
      }
      const auto source = source_of(values, shape);
      const TensorView view(*source, 0, format.obstacle(shape[0]).empty() ? between(0, 1) : 0);
      const Trial trial{format,
                        *rc::gen::element(FLT_MAX, FLT_MAX, std::abs(math::finite_or_zero(values[0])))};
      for (const auto& backend : cpu_backends_by_target()) {
        Execution execution(*backend, 1);
        RC_ASSERT(difference_from_reference(view, trial, execution) == "");
      }
    }));
  }

  void metrics_are_identical_at_any_thread_count_and_in_any_company() {
    const auto source = source_of(gaussian(1001UL * 777), {1001, 777});
    for (const int axis : {0, 1}) {
      const TensorView view(*source, 0, axis);
      std::vector<Trial> trials;
      for (const Format& format :
           parse_formats({"int8", "int8:block=row", "int8:block=200000", "nf4:block=90:scale=dq", "fit4",
                          "int3:group=100:zero=on", "int4:clip=mse"}))
        trials.push_back({format});
      Execution many(cpu_backend(), 5);
      const std::vector<ErrorMetrics> together = measure(view, trials, many);
      for (std::size_t i = 0; i < trials.size(); ++i) {
        for (const int threads : {1, 2, 3}) {
          const ErrorMetrics alone = Engine{cpu_backend(), threads}.measure(view, trials[i].format.spec);
          QCOMPARE(bytes_of(std::vector{alone.sums}), bytes_of(std::vector{together[i].sums}));
          QVERIFY(alone.median_row_sqnr_db == together[i].median_row_sqnr_db);
        }
      }
    }
  }

  // Without the engine's chunks: every backend shares them, so no comparison of backends would see a slip.
  void blocks_run_on_across_chunks() {
    const Floats values = gaussian(400'001);
    for (const Count block : {1000, 131'073, 300'000}) {
      const Floats restored = Engine{cpu_backend()}.round_trip(values, "int8:block=" + std::to_string(block));
      for (Count begin = 0; begin < values.size(); begin += block) {
        const Count end = std::min<Count>(begin + block, values.size());
        float absmax = 0;
        for (Count i = begin; i < end; ++i) absmax = std::max(absmax, std::abs(values[i]));
        const float scale = absmax / 127;
        Count wrong = 0;
        for (Count i = begin; i < end; ++i)
          wrong += restored[i] == std::nearbyint(values[i] / scale) * scale ? 0 : 1;
        QCOMPARE(wrong, 0U);
      }
    }
  }

  void a_strided_view_reads_any_range() {
    QVERIFY(rc::check([] {
      const Shape shape = {between<Count>(1, 40), between<Count>(1, 70), between<Count>(1, 5)};
      const Floats values = gaussian(shape[0] * shape[1] * shape[2]);
      const auto source = source_of(values, shape);
      const auto begin = between<Count>(0, values.size() - 1);
      Floats part(between<Count>(1, values.size() - begin));
      TensorView(*source, 0, 1).read({begin, begin + part.size()}, part.data());
      for (Count i = 0; i < part.size(); ++i) {
        const Count row = (begin + i) / (shape[0] * shape[2]);
        const Count column = (begin + i) % (shape[0] * shape[2]);
        RC_ASSERT(part[i] == values[(column / shape[2] * shape[1] + row) * shape[2] + column % shape[2]]);
      }
    }));
  }
};

QTEST_GUILESS_MAIN(PropertiesTest)
#include "properties_test.moc"
