// Whole models on the stand-in, whose memory is apart from the host's, and whose work waits until it is asked
// for.
#include "engine/analyses/quality/score_summary.h"
#include "engine/backends/cuda/cuda_backend.h"
#include "engine/backends/reference/reference_backend.h"
#include "engine/calibration/quantizing_hook.h"
#include "engine/formats/registry.h"
#include "tests/stand_in/gpu/gpu.h"
#include "tests/support/checks.h"
#include "tests/support/decoded_values.h"

using namespace quantscope;
using namespace quantscope::test;

class ModelRunTest : public QObject {
  Q_OBJECT

  static std::vector<double> figures_on(const Backend& backend, const QString& name) {
    const Tokens tokens = {3, 1, 4, 1, 5, 9, 2, 6, 5, 35, 8, 9, 7, 9, 32, 3};
    const auto model =
        std::make_shared<const LanguageModel>(load_language_model(open_fixture("models/" + name), 8));
    Execution execution(backend, 2);
    const SiteStatistics inputs =
        observe_inputs(model, tokens, {true, parse_formats({"nvfp4", "int4:group=3"})}, execution);
    // A format that only the processor has, for the weights.
    Recipe recipe{std::vector<Treatment>(model->catalog().tensors.size())};
    recipe.weights[model->places.at({WeightRole::attention_output, false, 1}).tensor].format =
        std::make_shared<const Format>(parse_format("int3:block=row:clip=mse"));
    const ModelVariant quantized{
        model,
        recipe,
        quantizing_hook({parse_format("int5"), parse_format("int4:block=row"), {}, inputs}),
        {{{WeightRole::attention_output, false, 1}}}};
    const std::vector<VariantScores> scores = score_variants({{model}, quantized}, tokens, execution);
    return {summarize_scores(scores[0].whole).perplexity, summarize_scores(scores[1].whole).kl,
            summarize_scores(scores[1].groups[0]).kl, inputs.at({{WeightRole::output}}).kurtosis(),
            inputs.at({{WeightRole::attention_output}}).noise[1]};
  }

 private Q_SLOTS:
  void the_gpu_gives_the_figures_of_the_reference() {
    for (const char* name : {"gpt2", "qwen3_moe", "gemma3_text-types"}) {
      const std::vector<double> expected = figures_on(reference_backend(), name);
      const std::vector<double> actual = figures_on(*open_cuda_backend(), name);
      for (std::size_t i = 0; i < expected.size(); ++i) QS_NEAR(actual[i], expected[i], 1e-3 * expected[i]);
    }
    QVERIFY(stand_in::gpu().kernels > 500);
    QCOMPARE(stand_in::gpu().bytes_in_use, 0U);
  }
};

QTEST_GUILESS_MAIN(ModelRunTest)
#include "model_run_test.moc"
