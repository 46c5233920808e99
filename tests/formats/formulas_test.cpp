// Formulas, the estimators that are defined by them, and the grids on which they run.
#include "engine/backends/cpu/cpu_backend.h"
#include "engine/checkpoints/load_format.h"
#include "engine/core/text.h"
#include "engine/formats/registry.h"
#include "engine/quantize/round_trip.h"
#include "engine/training/rounding/tensor_quantizer.h"
#include "tests/support/checks.h"
#include "tests/support/decoded_values.h"
#include "tests/support/tensors.h"

using namespace quantscope;
using namespace quantscope::test;

class FormulasTest : public QObject {
  Q_OBJECT

  Execution execution_{cpu_backend(), 2};
  WorkerQueue worker_{cpu_backend()};

  // Returns the forward values, then the gradients for x, then those for the step.
  static Floats passed(const Estimator& estimator, const Grid& grid, float step, const Floats& x,
                       const Floats& g) {
    const Steps steps{x.size(), {step}};
    const RoundingPlan plan{grid, &steps, estimator.rounding, 0.2F};
    Strips strips(plan, x);
    strips.next();
    Floats all(strips.forward().begin(), strips.forward().end());
    for (const Formula* formula : {&estimator.input, &estimator.step})
      std::ranges::copy(strips.gradients(*formula, g.data()), std::back_inserter(all));
    return all;
  }

  // At 3 bits and a step of 0.5, x = 0.8 has u = 1.6 and q = 2. The upstream gradient is -3.
  static float value_of(const std::string& formula) {
    return passed({"", Formula(formula), Formula("0")}, {{}, 3}, 0.5, Floats(20, 0.8F), Floats(20, -3))[39];
  }

  // Returns the rounded values, followed by the gradients for an upstream gradient of 1.
  Floats quantized(const std::string& spec, const std::string& formula, const Floats& values, Count columns) {
    const QuantizerContext context(
        {{.quantizer = {GridKind::format, load_format(spec)}}, {"", Formula(formula), Formula("0")}}, 0,
        execution_, worker_);
    TensorQuantizer quantizer(context, "w", columns, 0);
    Floats all(2 * values.size(), 1);
    quantizer.forward(values, all.data(), 0);
    quantizer.backward(values, &all[values.size()], 0);
    return all;
  }

 private Q_SLOTS:
  void values_by_hand() {
    for (const auto& [formula, expected] : std::initializer_list<std::pair<const char*, double>>{
             {"g + x + s + u + q", 1.9},
             {"lo*hi + gap + delta + k", -9.8},
             {"2 + 3*4 - 6/3 - 1", 11},
             {"-2^2", -4},
             {"2^3^2", 512},
             {"2^u", 3.031433},
             {"u^-1", 0.625},
             {"+g - -1", -2},
             {"abs (g) * sign(g) + sign(0)", -3},
             {"min(u, q) + max(g, 1e-5)", 1.60001},
             {"sqrt(q) * exp(1) * log(u)", 1.806803},
             {"tanh(g)", -0.9950548},
             {"(u < q) + (q <= 2) + (q > 2) + (q >= 2) + (q == 2) + (q != 2)", 4},
             {"0 && 1 || 2", 1},
             {"1 || 0 && 0", 1},
             {"u > 2 ? 1 : u > 1 ? 2 : 3", 2},
             {"u > 1 ? u > 2 ? 1 : 2 : 3", 2},
             {"g > 0 ? log(g) : 7", 7},
             {"g·(1 − u²)×(u ≤ hi)", 4.68},
             {"q**3\t+\n.5", 8.5}})
      QS_NEAR(value_of(formula), expected, 1e-6 * (1 + std::abs(expected)));
    for (const char* formula :
         {"sqrt(g)", "exp(log(g))", "tanh(0/0)", "max(0, sqrt(g))", "min(sqrt(g), 0)", "sign(0/0)"})
      QVERIFY2(std::isnan(value_of(formula)), formula);
  }

  void a_mistake_is_placed_and_named() {
    for (const auto& [formula, marked, reason] : std::initializer_list<std::array<const char*, 3>>{
             {"g*foo + 1", "g*[foo] + 1", "'foo' is not known"},
             {"g*tanh^2(u)", "g*[tanh]^2(u)", "needs a bracket"},
             {"g*|u|", "g*[|]u|", "write abs(u)"},
             {"g*sin(u)", "g*[sin](u)", "'sin' is not known"},
             {"g*(u", "g*(u[]", "not closed"},
             {"g* ", "g* []", "missing at the end"},
             {"g*u)", "g*u[)]", "')' cannot"},
             {"g * / u", "g * [/] u", "'/' cannot"},
             {"g u", "g [u]", "'u' cannot"},
             {"2g", "2[g]", "'g' cannot"},
             {"g 0.5", "g [0.5]", "cannot stand"},
             {"g*0,5", "g*0[,]5", "decimals with a point"},
             {"g*(0,5)", "g*(0[,]5)", "decimals with a point"},
             {"g*min(u)", "g*[min](u)", "takes two values"},
             {"abs(u, q)", "[abs](u, q)", "takes one value"},
             {"u = 1", "u [=] 1", "write =="},
             {"g*(lo < abs(u) <= hi)", "g*(lo < abs(u) [<=] hi)", "a < b && b < c"},
             {"u > 0 ? g", "u > 0 [?] g", "has no ':'"},
             {"g·δ", "g·[δ]", "'δ' cannot"},
             {"g*1e39", "[g*1e39]", "too large"},
             {" ", "[] ", "empty"}}) {
      try {
        QFAIL(Formula(formula).text().c_str());
      } catch (const FormulaError& mistake) {
        QCOMPARE(std::string(formula).insert(mistake.place.end, "]").insert(mistake.place.begin, "[").c_str(),
                 marked);
        QS_CONTAINS(mistake.what(), reason);
      }
    }
    QS_CONTAINS(error_of([] { Formula(std::string(1'000'000, '(')); }), "limit of 2,000 bytes");
  }

  void a_factor_is_recognised_only_where_it_is_one() {
    for (const char* formula : {"g", "-g*u/2", "u < 1 ? g : 0", "g*q - u*g"})
      QVERIFY2(Formula(formula).has_factor(Symbol::g), formula);
    for (const char* formula : {"g*g", "g + 1", "u/g", "abs(g)", "g > 0 ? g : 0", "u < 1 ? g : 1", "0*u"})
      QVERIFY2(!Formula(formula).has_factor(Symbol::g), formula);
  }

  void every_built_in_formula_equals_autograd() {
    for (const Estimator& estimator : estimator_registry()) {
      for (const std::string& name :
           estimator.kernel ? Words{"2", "3", "4", "8"} : Words{"int", "unsigned"}) {
        const auto file = open_fixture(estimator.kernel ? "training.safetensors" : "qat.safetensors");
        const auto peer = [&](const std::string& part) {
          return read_all_floats({*file, file->catalog().index_of(join({name, part}, "/"))});
        };
        const Grid grid({name == "unsigned" ? GridKind::unsigned_integer : GridKind::integer},
                        estimator.kernel ? std::stoi(name) : 3);
        const float step = estimator.kernel ? peer("step")[0] : 0.5F;
        const Floats x = peer("x");
        const Floats g = peer("g");
        const Floats expected = peer(estimator.name);
        const Floats found = passed(estimator, grid, step, x, g);
        for (std::size_t i = 0; i < x.size(); ++i) {
          QS_NEAR(found[i], expected[i], 0);
          QS_NEAR(found[x.size() + i], expected[x.size() + i], 2e-6);
          // Autograd subtracts g u from g q, and loses their last bits.
          QS_NEAR(found[2 * x.size() + i], expected[2 * x.size() + i],
                  1e-6 * std::abs(g[i]) * (1 + std::abs(x[i]) / step));
        }
      }
    }
  }

  void grids_by_hand() {
    const Floats x = {-9, -0.8F, -0.2F, 0, 0.3F, 1.25, 9};
    const auto forward = [&](const GridSpec& spec) {
      const Floats all = passed(estimator_registry().front(), {spec, 2}, 0.5, x, x);
      return Floats(all.begin(), all.begin() + 7);
    };
    QCOMPARE(forward({GridKind::unsigned_integer}), Floats({0, 0, 0, 0, 0.5, 1.5, 1.5}));
    QCOMPARE(forward({GridKind::binary}), Floats({-0.5, -0.5, -0.5, 0.5, 0.5, 0.5, 0.5}));
    QCOMPARE(forward({GridKind::ternary}), Floats({-0.5, -0.5, 0, 0, 0.5, 0.5, 0.5}));
    // E2M1 has the levels 0, 0.5, 1, 1.5, 2, 3, 4 and 6.
    const Grid fp4({GridKind::format, load_format("mxfp4")}, 0);
    QCOMPARE(forward(fp4.spec()), Floats({-3, -0.75, -0.25, 0, 0.25, 1.5, 3}));
    QCOMPARE(Floats({fp4.gap_at(-9), fp4.gap_at(0.1F), fp4.gap_at(2.5)}), Floats({2, 0.5, 1}));
  }

  void stochastic_rounding_is_unbiased_and_repeats() {
    const QuantizerContext context(
        {{.step = 1, .quantizer = {GridKind::stochastic}}, estimator_registry().front()}, 0, execution_,
        worker_);
    TensorQuantizer quantizer(context, "w", 1, 0);
    const auto rounded = [&](std::optional<Count> update) {
      Floats out(40'000);
      quantizer.forward(Floats(out.size(), -1.3F), out.data(), update);
      return out;
    };
    const Floats first = rounded(0);
    QCOMPARE(std::ranges::count(first, -2) + std::ranges::count(first, -1), 40'000);
    QS_NEAR(static_cast<double>(std::ranges::count(first, -2)) / 40'000, 0.3, 0.01);
    QVERIFY(rounded(0) == first && rounded(1) != first);
    QCOMPARE(rounded(std::nullopt), Floats(40'000, -1));
  }

  void every_format_is_a_forward_pass_with_its_own_grid() {
    const Floats values = gaussian(1024);
    const MemorySource source(values.data(), 4096, DType::f32, {4, 256});
    for (const FormatEntry& entry : format_registry()) {
      if (entry.name == "codebook") continue;  // It needs its levels.
      Floats restored(values.size());
      const Quantizer quantizer =
          prepare_quantizers({source, 0}, {{load_format(entry.name)}}, execution_).front();
      restore_positions({source, 0}, &quantizer, {0, 1024}, restored.data(), worker_);
      // The step times the distance from the level is the rounding error, whatever the step's sign.
      const Floats found = quantized(entry.name, "(q - u)*s", values, 256);
      for (Count i = 0; i < values.size(); ++i) {
        QVERIFY2(found[i] == restored[i], entry.name.c_str());
        QVERIFY2(std::abs(found[1024 + i] - (restored[i] - values[i])) < 1e-5, entry.name.c_str());
      }
    }
  }

  void mxfp4_clips_where_its_specification_says() {
    // The scale is 1, because the largest magnitude lies from 4 to 8.
    Floats values(32, 1);
    std::ranges::copy(Floats{7.5, -6.5, 6, 2.4F}, values.begin());
    const Floats found = quantized("mxfp4", "abs(u) <= hi ? s*q : 0", values, 32);
    QCOMPARE(Floats(&found[32], &found[37]), Floats({0, 0, 6, 2, 1}));
  }

  void a_rotated_format_masks_the_rotated_gradient() {
    // Four ones rotate to 2, 0, 0, 0, so the mask removes all of a gradient of four ones.
    QCOMPARE(quantized("int8:block=4:rotate=4", "g*(x < 1.5)", Floats(4, 1), 4),
             Floats({1, 1, 1, 1, 0, 0, 0, 0}));
  }
};

QTEST_GUILESS_MAIN(FormulasTest)
#include "formulas_test.moc"
