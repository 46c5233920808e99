// Holds the backward pass to PyTorch's autograd.
#include "engine/model/backward.h"

#include "engine/backends/cpu/cpu_backend.h"
#include "engine/core/tensor_view.h"
#include "tests/support/checks.h"
#include "tests/support/decoded_values.h"
#include "tests/support/files.h"
#include "tests/support/tensors.h"

using namespace quantscope;
using namespace quantscope::test;

class BackwardTest : public QObject {
  Q_OBJECT

  static constexpr Count kContext = 24;
  Execution execution_{cpu_backend(), 2};

  static Tokens two_windows() {
    const std::vector<qint64> ids =
        values_in<qint64>(read_file(fixture("models/tokens.npy")).right(6 * kContext * 8));
    return {ids.begin(), ids.begin() + 2 * kContext};
  }

  // Returns the gradient of each tensor as it is stored, by its name, and the loss.
  std::map<std::string, Floats> gradients_of(const LanguageModel& model) {
    std::map<std::string, Floats> all;
    const auto at = [&](const WeightId& weight, Count row, Count column) -> float& {
      const TensorInfo& info = model.tensor_of(weight);
      Floats& own = all.try_emplace(info.name, info.elements).first->second;
      return model.output_axis(weight) == 1 ? own[column * info.shape[1] + row]
                                            : own[row * (info.elements / info.shape[0]) + column];
    };
    const auto add_matrix = [&](const MatrixGradient& gradient) {
      const DeviceMatrix inputs = gradient.inputs;
      for (Count i = 0; i < gradient.at_outputs.size(); ++i) {
        const Count row = gradient.rows.begin + i % gradient.rows.size();
        const float* input = inputs.data + i / gradient.rows.size() * inputs.columns;
        for (Count column = 0; column < inputs.columns; ++column)
          at(gradient.weight, row, column) += gradient.at_outputs.data[i] * input[column];
        if (model.places.contains(gradient.weight.bias()))
          at(gradient.weight.bias(), row, 0) += gradient.at_outputs.data[i];
      }
    };
    const auto add_norm = [&](const WeightId& weight, std::span<const float> gradient) {
      for (Count i = 0; i < gradient.size(); ++i) at(weight, i, 0) += gradient[i];
    };
    const Tokens tokens = two_windows();
    const auto add_tables = [&](DeviceMatrix gradient) {
      for (Count i = 0; i < gradient.size(); ++i) {
        const Count position = i / gradient.columns;
        at({WeightRole::embedding}, tokens[position], i % gradient.columns) +=
            gradient.data[i] * model.graph.embedding_scale;
        if (model.graph.has_position_embeddings)
          at({WeightRole::positions}, position % kContext, i % gradient.columns) += gradient.data[i];
      }
    };
    BatchRun batch(model, execution_);
    all["loss"] = {static_cast<float>(backpropagate(batch, tokens, {}, {add_matrix, add_norm, add_tables}))};
    return all;
  }

 private Q_SLOTS:
  void every_gradient_agrees_with_autograd() {
    const auto peer = open_fixture("models/gradients.safetensors");
    std::map<std::string, std::map<std::string, Floats>> ours;
    for (std::size_t i = 0; i < peer->catalog().tensors.size(); ++i) {
      const std::string& key = peer->catalog().tensors[i].name;
      const std::string name = key.substr(0, key.find('/'));
      if (!ours.contains(name))
        ours[name] = gradients_of(
            load_language_model(open_fixture("models/" + QString::fromStdString(name)), kContext));
      const Floats expected = read_all_floats({*peer, i});
      Floats found = ours[name][key.substr(name.size() + 1)];
      found.resize(expected.size());  // An expert that no token reaches has no gradient.
      const float largest = std::max(std::ranges::max(expected), -std::ranges::min(expected));
      for (std::size_t j = 0; j < expected.size(); ++j)
        QVERIFY2(std::abs(found[j] - expected[j]) <= 2e-4 * largest + 2e-5, key.c_str());
    }
    QCOMPARE(ours.size(), 8U);
  }

  void drawn_labels_follow_the_prediction() {
    const LanguageModel model = load_language_model(open_fixture("models/llama"), kContext);
    const Tokens tokens = two_windows();
    BatchRun batch(model, execution_);
    Floats mean(model.graph.vocabulary);
    constexpr int kDraws = 200;
    for (int i = 0; i < kDraws; ++i) {
      const std::vector<double> draws(tokens.size(), (i + 0.5) / kDraws);
      backpropagate(batch, tokens, draws, {[&](const MatrixGradient& gradient) {
                      for (Count j = 0;
                           gradient.weight.role == WeightRole::output && j < gradient.rows.size(); ++j)
                        mean[gradient.rows.begin + j] += gradient.at_outputs.data[j] / kDraws;
                    }});
    }
    // With evenly spaced draws, each token is the label as often as it is predicted, to within one draw.
    for (const float gradient : mean) QVERIFY(std::abs(gradient) <= 1.01 / kDraws);
  }
};

QTEST_GUILESS_MAIN(BackwardTest)
#include "backward_test.moc"
