// The optimizers' steps and codecs.
#include <algorithm>
#include <numeric>
#include <set>

#include "engine/checkpoints/synthetic/distributions.h"
#include "engine/math/moment_draws.h"
#include "engine/training/optimizer_state.h"
#include "tests/support/checks.h"
#include "tests/support/files.h"
#include "tests/support/tensors.h"

using namespace quantscope;
using namespace quantscope::test;
using math::Sign;

class AdamTest : public QObject {
  Q_OBJECT

  struct Stepper {
    Stepper(const char* spec, Floats start, int threads = 2)
        : parameters(std::move(start)),
          execution(current_engine().backend, threads),
          worker(execution.backend()),
          state(parse_optimizer(spec), parameters.size(), execution, worker) {}

    void step(const float* gradients, const AdamSettings& settings = {}) {
      state.step_on_host(settings.step(++done), parameters, gradients, &lost_v);
    }
    [[nodiscard]] math::Moments moments(Count index) const {
      return state.moments({0, parameters.size()})[index];
    }

    Floats parameters;
    Execution execution;
    WorkerQueue worker;
    OptimizerState state;
    Count done = 0;
    Count lost_v = 0;
  };

  static Floats table_of(Sign sign) {
    Floats table;
    for (int code = 0; code < 256; ++code) table.push_back(math::dynamic_value(sign, code));
    return table;
  }

  static int searched(const Floats& table, double value) {
    return static_cast<int>(
        std::ranges::min_element(table, {}, [value](double entry) { return std::abs(entry - value); }) -
        table.begin());
  }

  static Floats of_libraries(const QString& name) {
    return values_in<float>(peer_bytes(name, "optimizers.safetensors"));
  }

  static double distance(const Floats& a, const Floats& b) {
    double sum = 0;
    for (std::size_t i = 0; i < a.size(); ++i) sum += std::pow(double{a[i]} - b.at(i), 2);
    return std::sqrt(sum);
  }

 private Q_SLOTS:
  void initTestCase_data() { add_backend_rows(); }

  void adam32_follows_pytorch() {
    const Floats gradients = peer_floats("adam/gradients");
    for (const auto& [name, decay] : {std::pair("adam/plain", 0.0), std::pair("adam/decayed", 0.1)}) {
      Stepper adam("adam32", peer_floats("adam/start"));
      for (Count step = 0; step < 20; ++step)
        adam.step(&gradients[step * 300], {.rate = 0.01, .decay = decay});
      const Floats expected = peer_floats(name);
      for (Count i = 0; i < 300; ++i) QS_NEAR(adam.parameters[i], expected.at(i), 1e-6);
    }
  }

  void replayed_gradients_end_where_the_librarys_optimizer_does() {
    const Floats noise = of_libraries("noise");
    for (const QString gradients : {"even/", "wide/", "tiny/"}) {
      const Floats scales = of_libraries(gradients + "scales");
      for (const char* name : {"adam16", "adam8-bnb", "adam8-torchao", "adam4", "adam-fp8"}) {
        Stepper adam(name, of_libraries("start"));
        Floats gradient(noise.size());
        for (Count step = 0; step < 100; ++step) {
          for (Count i = 0; i < noise.size(); ++i)
            gradient[i] = noise[(i + 131 * step) % noise.size()] * scales[i];
          adam.step(gradient.data(), {.decay = 0.1});
        }
        const Floats theirs = of_libraries(gradients + name);
        const double share =
            distance(adam.parameters, theirs) / distance(theirs, of_libraries(gradients + "adam32"));
        QVERIFY2(share < 0.1, qPrintable(gradients + name + ' ' + QString::number(share)));
      }
    }
  }

  void the_state_has_the_bytes_of_each_librarys_buffers() {
    const Floats sizes = of_libraries("sizes");
    for (const char* name : {"adam32", "adam16", "adam8-bnb", "adam8-torchao", "adam4", "adam-fp8"}) {
      const Floats of_floats = of_libraries(QString("bytes/%1/4").arg(name));
      const Floats of_halves = of_libraries(QString("bytes/%1/2").arg(name));
      for (std::size_t i = 0; i < sizes.size(); ++i) {
        const auto size = static_cast<Count>(sizes[i]);
        QCOMPARE(Stepper(name, Floats(size)).state.size().total(), static_cast<Count>(of_floats.at(i)));
        if (!of_halves.empty())
          QCOMPARE(state_size(parse_optimizer(name), size, 2).total(), static_cast<Count>(of_halves[i]));
      }
    }
  }

  void only_bitsandbytes_skips_a_gradient_that_is_not_finite() {
    Floats gradients(4096, 1);
    Stepper skipping("adam8-bnb", Floats(4096, 2));
    Stepper plain("adam8:min=4096", Floats(4096, 2));
    for (const float fifth : {1.0F, INFINITY, NAN}) {
      gradients[5] = fifth;
      for (Stepper* adam : {&skipping, &plain}) adam->step(gradients.data(), {.rate = 0.5, .epsilon = 0});
    }
    QS_NEAR(skipping.parameters[5], 1.5, 1e-6);
    QVERIFY(skipping.moments(5).m == 0 && skipping.moments(5).v == 0 && std::isnan(plain.parameters[5]));
    QCOMPARE(skipping.parameters[6], plain.parameters[6]);
  }

  void the_draws_are_those_of_random123() {
    constexpr std::uint64_t kSeed = 0x1234'5678'9ABC'DEF0;
    constexpr Count kQuad = Count{5} << 33U;
    const std::vector<double> shares = random_shares({kSeed, 7}, {4 * kQuad, 4 * kQuad + 4});
    for (std::size_t i = 0; i < 4; ++i)
      QCOMPARE(math::draw_words({kSeed, 7}, kQuad).v[i], static_cast<std::uint32_t>(shares[i] * 0x1p32));
  }

  void stochastic_rounding_is_unbiased_and_draws_anew() {
    // With beta 0, m is g and v is its square. The first value of each block sets its scales.
    Floats gradients(65'536, -0.3F);
    for (Count i = 0; i < gradients.size(); i += 128) gradients[i] = 1;
    for (const std::string name : {"adam16", "adam8", "adam8-torchao", "adam4", "adam-fp8", "adam8-linear"}) {
      gradients[1] = name == "adam8-linear" ? -0.6F : -0.3F;
      gradients[2] = name == "adam8-linear" ? 0 : -0.3F;
      Stepper adam((name + ":round=stochastic").c_str(), Floats(gradients.size()));
      std::array<Floats, 2> stored;
      for (Floats& m : stored) {
        adam.step(gradients.data(), {.beta1 = 0, .beta2 = 0});
        Floats v;
        const std::vector<math::Moments> all = adam.state.moments({0, gradients.size()});
        for (Count i = 3; i < all.size(); ++i) {
          if (i % 128 == 0) continue;
          m.push_back(all[i].m);
          v.push_back(all[i].v);
        }
        // The mean's standard error is under 0.002 of the gap between the two levels.
        for (const auto& [values, exact] : {std::pair(&m, -0.3), {&v, 0.09}}) {
          const std::set<float> levels(values->begin(), values->end());
          QCOMPARE(levels.size(), 2U);
          QS_NEAR(std::accumulate(values->begin(), values->end(), 0.0) / static_cast<double>(values->size()),
                  exact, 0.008 * (*levels.rbegin() - *levels.begin()));
        }
      }
      QVERIFY2(stored[0] != stored[1], name.c_str());
    }
  }

  void kept_tensors_are_matched_by_case_and_spelled_once() {
    const Optimizer optimizer = parse_optimizer("Adam4:keep=*Embed*, head:round=stochastic:keep=a=b");
    QCOMPARE(optimizer.canonical, "adam4:round=stochastic:keep=*Embed*,head,a=b");
    QVERIFY(optimizer.for_tensor("x.Embed.w").is_baseline() && optimizer.for_tensor("a=b").is_baseline());
    QVERIFY(!optimizer.for_tensor("x.embed.w").is_baseline());
    QVERIFY(
        parse_optimizer(parse_optimizer("adam8").spec_keeping({"a:b,c"})).for_tensor("a:b,c").is_baseline());
  }

  void the_tables_are_within_four_ulp_of_bitsandbytes() {
    for (const auto& [sign, theirs] : {std::pair(Sign::both, values_in<float>(peer_bytes("dynamic_table"))),
                                       std::pair(Sign::positive, peer_floats("unsigned_table"))}) {
      const Floats ours = table_of(sign);
      for (std::size_t code = 0; code < 256; ++code)
        QS_NEAR(math::bits_of(ours[code]), math::bits_of(theirs.at(code)), 4);
    }
  }

  void fast_encoding_equals_a_search_around_every_boundary() {
    for (const Sign sign : {Sign::both, Sign::positive}) {
      const Floats table = table_of(sign);
      Floats values = {1, 0, 1e-30F};  // the 1 makes the absmax neutral
      if (sign == Sign::both) values.push_back(-1);
      for (std::size_t code = 0; code < 255; ++code) {
        values.push_back(table[code]);
        // Wider than the margin within which the vector code asks the scalar code.
        for (const int ulps : {0, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89, 144, 600, 4000, 30'000}) {
          for (const int side : {-1, 1})
            values.push_back(math::float_from_bits(math::bits_of((table[code] + table[code + 1]) / 2) +
                                                   static_cast<std::uint32_t>(side * ulps)));
        }
      }
      std::erase_if(values, [](float value) { return value > 1; });
      const Floats zeros(values.size());
      std::vector<std::uint8_t> m(values.size());
      std::vector<std::uint8_t> v(values.size());
      math::Moments absmax{};
      current_engine().backend.make_queue()->adam().store_dynamic(
          sign == Sign::both ? values.data() : zeros.data(),
          sign == Sign::both ? zeros.data() : values.data(),
          {math::StateCodec::dynamic, false, values.size()}, {values.size(), m.data(), v.data(), &absmax});
      for (std::size_t i = 0; i < values.size(); ++i) {
        const int nearest = searched(table, values[i]);
        QCOMPARE(sign == Sign::both ? m[i] : v[i], values[i] < 0 ? std::min(nearest, 126) : nearest);
      }
    }
  }

  void a_tiny_v_is_lost_by_adam8_alone() {
    // Beside the 1, m is 1e-4 of its absmax and v 1e-8, under half of the first entry, 3.25e-7.
    Floats gradients(32, 1e-4F);
    gradients[0] = 1;
    gradients[1] = 0;
    gradients[2] = -1e-9F;
    Stepper plain("adam8", Floats(32));
    Stepper safe("adam8-safe", Floats(32));
    for (Stepper* adam : {&plain, &safe}) {
      adam->step(gradients.data());
      QS_NEAR(adam->parameters[5], -0.001, 2e-7);  // the step itself has the moments in float32
      QS_NEAR(adam->moments(0).v, 0.001, 1e-9);
      QS_NEAR(adam->moments(2).m, -5.5e-8, 1e-13);
      QVERIFY(adam->moments(1).m == 0 && adam->moments(1).v == 0);
    }
    QVERIFY(plain.lost_v == 30 && plain.moments(5).v == 0);
    QCOMPARE(safe.lost_v, 0U);
    QS_NEAR(safe.moments(5).v, 3.25e-10, 1e-15);
  }

  void the_linear_codec_spans_the_tensor_and_keeps_a_constant() {
    Floats gradients(40, 0.3F);
    Stepper constant("adam8-linear", Floats(40));
    Stepper exact("adam32", Floats(40));
    for (int step = 0; step < 5; ++step) {
      constant.step(gradients.data());
      exact.step(gradients.data());
    }
    QVERIFY(constant.parameters == exact.parameters && constant.moments(7).v == exact.moments(7).v);

    // With beta 0, m is g and v is its square.
    gradients[0] = 0;
    gradients[39] = 255;
    gradients[1] = 100.4F;
    Stepper spread("adam8-linear", Floats(40));
    spread.step(gradients.data(), {.beta1 = 0, .beta2 = 0});
    QVERIFY(spread.moments(1).m == 100 && spread.moments(1).v == 40 * 255);
    QCOMPARE(spread.lost_v, 37U);
  }

  void the_buffers_have_the_bytes_of_the_manual() {
    for (const auto& [spec, bytes] : {std::pair("adam32", 8000U),
                                      {"adam8-linear", 2016U},
                                      {"adam8", 2032U},
                                      {"adam8-safe:block=64", 2128U},
                                      {"adam8:min=1001", 8000U},
                                      {"adam8:min=1000:block=5000", 2008U}}) {
      QCOMPARE(Stepper(spec, Floats(1000)).state.size().total(), bytes);
    }
  }

  void each_codec_gives_its_own_sizes() {
    using enum MomentCodec::Levels;
    using enum MomentCodec::Scaling;
    // 1000 values make 4 blocks of 256, each with a float32 absmax. A range is two floats.
    const Optimizer mixed{.codecs = {{dynamic_signed, block_absmax, 256}, {}}, .min_elements = 10};
    const StateSize size = state_size(mixed, 1000);
    QCOMPARE(std::vector({size.m_bytes, size.v_bytes, size.overhead_bytes}),
             std::vector<Count>({1000, 4000, 16}));
    QCOMPARE(state_size(mixed, 9).total(), 72U);
    QCOMPARE(state_size(mixed, 10).total(), 54U);
    const MomentCodec ranged{uniform, tensor_range};
    QCOMPARE(ranged.scale_bytes(1000), 8U);
    QCOMPARE(ranged.scale_bytes(0), 0U);
    QS_CONTAINS(error_of([&] { fused_kernel_for(mixed.codecs); }), "no kernel");
  }

  void chunks_and_threads_change_nothing() {
    const Floats gradients = gaussian(300'001, 1);
    for (const char* spec : {"adam16:round=stochastic", "adam4:block=6:round=stochastic"}) {
      Stepper alone(spec, Floats(300'000), 1);
      Stepper shared(spec, Floats(300'000), 3);
      for (Stepper* adam : {&alone, &shared, &alone, &shared}) adam->step(gradients.data());
      QVERIFY2(alone.parameters == shared.parameters, spec);
    }
    for (const char* spec : {"adam8-linear", "adam8:block=100"}) {
      Stepper chunked(spec, gaussian(gradients.size()), 3);
      Floats parameters = chunked.parameters;
      const math::StateCoding coding = fused_kernel_for(parse_optimizer(spec).codecs);
      std::vector<std::uint8_t> codes(2 * gradients.size());
      std::vector<math::Moments> scales(3001);
      const auto queue = current_engine().backend.make_queue();
      for (Count step = 1; step <= 2; ++step) {
        chunked.step(gradients.data());
        const AdamRun whole{AdamSettings().step(step),
                            coding,
                            {gradients.size(), codes.data(), &codes[gradients.size()], scales.data()},
                            parameters.data(),
                            gradients.data()};
        if (coding.codec == math::StateCodec::dynamic) {
          queue->adam().step_dynamic(whole);
          continue;
        }
        math::MomentRanges ranges;
        queue->adam().find_ranges(whole, &ranges);
        queue->adam().step_linear(whole, &ranges);
        scales = {ranges.low, ranges.high};
      }
      QVERIFY2(chunked.parameters == parameters, spec);
    }
  }
};

QTEST_GUILESS_MAIN(AdamTest)
#include "optimizers_test.moc"
