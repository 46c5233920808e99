// Holds training on text to what tests/peers/make_qat_fixtures.py and make_gradient_fixtures.py found in
// PyTorch.
#include "engine/training/problems/transformer.h"

#include "engine/backends/cpu/cpu_backend.h"
#include "engine/training/problems/generated_language.h"
#include "engine/training/problems/text_problem.h"
#include "tests/support/checks.h"
#include "tests/support/decoded_values.h"
#include "tests/support/programs.h"
#include "tests/support/tensors.h"

using namespace quantscope;
using namespace quantscope::test;

class TransformerTest : public QObject {
  Q_OBJECT

  Execution execution_{cpu_backend(), 2};

  static Tokens fixture_tokens(Count first, Count count) {
    const std::vector<qint64> ids =
        values_in<qint64>(read_file(fixture("models/tokens.npy")).right(qsizetype{144} * 8));
    return {&ids[first], &ids[first] + count};
  }

  static Floats peer_array(const TensorSource& peer, const std::string& name) {
    return read_all_floats({peer, peer.catalog().index_of(name)});
  }

 private Q_SLOTS:
  void logits_equal_pytorchs() {
    Transformer transformer(load_language_model(open_fixture("models/llama"), 24), execution_);
    const Floats found = transformer.logits(transformer.read_parameters(), fixture_tokens(0, 24));
    const Floats expected = peer_array(*open_fixture("qat.safetensors"), "logits");
    QCOMPARE(found.size(), 8 * expected.size());
    for (Count i = 0; i < expected.size(); ++i)
      QS_NEAR(found[(std::array{0, 11, 23}[i / 1030]) * 1030UL + i % 1030], expected[i], 2e-5);
  }

  void every_gradient_equals_autograds() {
    // The peer sums the loss of 23 labels in each of two windows.
    TokenBatch batch;
    for (const Count first : {0, 24}) {
      std::ranges::copy(fixture_tokens(first, 23), std::back_inserter(batch.inputs));
      std::ranges::copy(fixture_tokens(first + 1, 23), std::back_inserter(batch.labels));
    }
    const auto peer = open_fixture("models/gradients.safetensors");
    for (const std::string name :
         {"llama", "mistral", "qwen3_moe", "qwen3_moe-mixed", "gemma3_text-types", "gpt2"}) {
      const LanguageModel model =
          load_language_model(open_fixture("models/" + QString::fromStdString(name)), 23);
      Transformer transformer(model, execution_);
      const Tensors parameters = transformer.read_parameters();
      Tensors gradients;
      transformer.find_gradients(parameters, batch, gradients);  // The next call must not add to these.
      QS_NEAR(46 * transformer.find_gradients(parameters, batch, gradients),
              peer_array(*peer, name + "/loss")[0], 1e-3);
      for (std::size_t i = 0; i < gradients.size(); ++i) {
        const WeightId& weight = transformer.weights()[i];
        const std::size_t index = peer->catalog().index_of(name + '/' + model.tensor_of(weight).name);
        const Floats expected = read_all_floats({*peer, index, model.output_axis(weight)});
        const float largest = std::max(std::ranges::max(expected), -std::ranges::min(expected));
        QCOMPARE(gradients[i].size(), expected.size());
        for (std::size_t j = 0; j < expected.size(); ++j)
          QS_NEAR(46 * gradients[i][j], expected[j], 2e-4 * largest + 2e-5);
      }
    }
  }

  void ten_steps_equal_pytorchs_data() {
    QTest::addColumn<CsvRow>("peer");
    for (const CsvRow& row : parse_csv(read_file(fixture("qat.csv"))))
      QTest::newRow(qPrintable(cells(row, "model estimator options"))) << row;
  }

  void ten_steps_equal_pytorchs() {
    QFETCH(const CsvRow, peer);
    QStringList arguments = {"ste", "train", fixture("models/" + peer["model"]), "--tokens",
                             fixture("models/tokens.npy")};
    arguments +=
        ("--context 24 --batch 3 --steps 10 --lr 0.003 " + peer["options"]).split(' ', Qt::SkipEmptyParts);
    if (peer["estimator"] != "float32") arguments += {"--estimator", peer["estimator"]};
    QList<CsvRow> rows = cli_table(arguments);
    rows.removeIf([&](const CsvRow& row) { return row["estimator"] != peer["estimator"]; });
    const QStringList losses = peer["losses"].split(' ');
    QCOMPARE(rows.size(), 11);
    for (qsizetype step = 0; step < rows.size(); ++step)
      QS_NEAR(rows[step]["loss"].toDouble(), losses[step].toDouble(), 2e-4);
    QS_NEAR(rows.back()["eval_loss"].toDouble(), peer["eval_loss"].toDouble(), 2e-4);
    for (const char* share : {"flip_rate", "oscillating_share"}) {
      if (!peer[share].isEmpty()) QS_NEAR(rows.back()[share].toDouble(), peer[share].toDouble(), 1e-9);
    }
  }

  void no_batch_reaches_the_held_out_text() {
    TextTask task{.tokens = Tokens(200), .context = 6, .batch = 50};
    std::iota(task.tokens.begin(), task.tokens.end(), 0);
    Token last = 0;
    for (Count update = 0; update < 40; ++update)
      last = std::max(last, std::ranges::max(task.training_batch(0, update).labels));
    QCOMPARE(last, 179U);
    const TokenBatch held_out = task.held_out_batch({0, task.held_out_windows()});
    QCOMPARE(held_out.inputs, Tokens(task.tokens.begin() + 180, task.tokens.end() - 2));
    QCOMPARE(held_out.labels.back(), 198U);
  }

  void the_generated_language_has_its_stated_entropy() {
    const Tokens text = generated_text();
    const auto word_at = [&](Count first) {
      return text[first] << 16U | text[first + 1] << 8U | text[first + 2];
    };
    std::map<Token, std::map<Token, double>> counts;
    for (Count first = 4; first < text.size(); first += 4) ++counts[word_at(first - 4)][word_at(first)];
    double nats = 0;
    for (const auto& [word, followers] : counts) {
      double total = 0;
      for (const auto& [next, count] : followers) total += count;
      for (const auto& [next, count] : followers) nats -= count * std::log(count / total);
    }
    QS_NEAR(nats / static_cast<double>(text.size()), kGeneratedEntropy, 1e-3);
  }
};

QTEST_GUILESS_MAIN(TransformerTest)
#include "transformer_test.moc"
