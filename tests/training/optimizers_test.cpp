// The optimizers' steps and codecs.
#include <algorithm>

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
