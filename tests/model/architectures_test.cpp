// Holds every architecture to the answers of `transformers`, from tests/peers/make_model_fixtures.py.
#include <QDir>
#include <QJsonDocument>
#include <QJsonObject>
#include <QTemporaryDir>

#include "tests/support/checks.h"
#include "tests/support/model_fixtures.h"
#include "tests/support/programs.h"

using namespace quantscope::test;

class ArchitecturesTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;

  static QList<CsvRow> evaluate(const QString& model, const QStringList& options = {}) {
    return cli_table(QStringList{"evaluate", model} + fixture_windows() + options);
  }

  // A null among the changes removes the setting.
  QString with_settings(const QString& model, const QByteArray& changes) {
    QJsonObject config =
        QJsonDocument::fromJson(read_file(fixture("models/" + model + "/config.json"))).object();
    const QJsonObject changed = QJsonDocument::fromJson(changes).object();
    for (const QString& key : changed.keys()) config[key] = changed[key];
    write_file(folder_.filePath("config.json"), QJsonDocument(config).toJson());
    write_file(folder_.filePath("model.safetensors"),
               read_file(fixture("models/" + model + "/model.safetensors")));
    return folder_.path();
  }

 private Q_SLOTS:
  void the_scores_are_those_of_transformers_data() {
    QTest::addColumn<QString>("backend");
    QTest::addColumn<QString>("source");
    const QStringList sources =
        QDir(fixture("models")).entryList({"*.gguf"}, QDir::Files | QDir::AllDirs | QDir::NoDotAndDotDot);
    QCOMPARE(sources.size(), 20);
    for (const QString& source : sources) {
      for (const char* backend : {"cpu", "reference"})
        QTest::addRow("%s on %s", qPrintable(source), backend) << backend << source;
    }
  }

  void the_scores_are_those_of_transformers() {
    QFETCH(QString, backend);
    QFETCH(QString, source);
    const QString model = source.section('.', 0, 0);
    const auto rows =
        evaluate(fixture("models/" + source), {"--backend", backend, "--format", "int4:block=row"});
    QCOMPARE(cells(rows[0], "candidate tokens kl same_top_share backend"), "original 66 0 1 " + backend);
    QS_CLOSE(rows[0]["perplexity"], peer_scores(model, "original")["perplexity"], 1e-5);
    const CsvRow expected = peer_scores(model, "weights");
    for (const QString& column : expected.keys()) {
      if (column != "model" && column != "variant") QS_CLOSE(rows[1][column], expected[column], 1e-4);
    }
    // A value on the edge between two codes may round either way.
    QS_CLOSE(evaluate(fixture("models/" + source), {"--backend", backend, "--kv", "int4:block=row"})[1]["kl"],
             peer_scores(model, "cache")["kl"], 0.01);
  }

  void older_configs_mean_the_same() {
    QCOMPARE(evaluate(with_settings("gemma3_text",
                                    R"({"rope_parameters": null, "layer_types": null, "rope_theta": 500,
                       "rope_local_base_freq": 20, "rope_scaling": {"type": "linear", "factor": 4}})")),
             evaluate(fixture("models/gemma3_text")));
    QCOMPARE(evaluate(with_settings("qwen2-sliding", R"({"layer_types": null})")),
             evaluate(fixture("models/qwen2-sliding")));
  }

  void a_packed_checkpoint_runs_as_its_restored_weights() {
    const QString packed = folder_.filePath("packed");
    QCOMPARE(run_cli({"export", fixture("models/gpt2"), "--format", "int4:block=row", "--packed", "--dtype",
                      "f32", "--output", packed})
                 .exit_code,
             0);
    QS_CLOSE(evaluate(packed)[0]["perplexity"], peer_scores("gpt2", "weights")["perplexity"], 1e-4);
    QVERIFY(QDir(packed).removeRecursively());
  }

  void gpt2_with_linear_layers_is_the_same_model() {
    const QString turned = write_changed_model("gpt2", folder_.filePath("turned"), [](NamedTensor& tensor) {
      if (tensor.shape.size() != 2 || !tensor.name.contains(".h.")) return;
      const std::vector<float> stored = tensor.values;
      for (qint64 i = 0; i < std::ssize(stored); ++i)
        tensor.values[i % tensor.shape[1] * tensor.shape[0] + i / tensor.shape[1]] = stored[i];
      std::swap(tensor.shape[0], tensor.shape[1]);
    });
    QS_CLOSE(evaluate(turned)[0]["perplexity"], peer_scores("gpt2", "original")["perplexity"], 1e-5);
    QCOMPARE(cells(cli_table({"compare", fixture("models/gpt2"), turned, "--summary"})[0],
                   "sqnr_db covered_share"),
             "inf 1");
    QVERIFY(QDir(turned).removeRecursively());
  }

  void what_cannot_be_run_is_named_data() {
    QTest::addColumn<QString>("model");
    QTest::addColumn<QByteArray>("changes");
    const auto add = [](const char* cause, const char* model, const char* changes) {
      QTest::newRow(cause) << model << QByteArray(changes);
    };
    add("the model type 'phi3' is not supported", "llama", R"({"model_type": "phi3"})");
    add("the model type 'bert' is not supported", "llama", R"({"model_type": "bert"})");
    add("hidden_act is mish", "llama", R"({"hidden_act": "mish"})");
    add("rope_parameters.rope_type is spiral", "llama", R"({"rope_parameters": {"rope_type": "spiral"}})");
    add("rope_scaling.factor is not set", "llama",
        R"({"rope_parameters": null, "rope_scaling": {"type": "linear"}})");
    add("partial_rotary_factor is 0.5", "llama", R"({"partial_rotary_factor": 0.5})");
    add("use_bidirectional_attention is true", "gemma3_text", R"({"use_bidirectional_attention": true})");
    add("it lacks layers.2.input_layernorm.weight", "llama", R"({"num_hidden_layers": 1000000000})");
    add("it lacks lm_head.weight", "llama", R"({"tie_word_embeddings": false})");
    add("hidden_size is missing", "llama", R"({"hidden_size": null})");
    add("k_proj.weight' is 16x16, but the settings give it 32 outputs", "llama",
        R"({"num_key_value_heads": 4})");
    add("transform_config.location is input", "llama",
        R"({"quantization_config": {"quant_method": "compressed-tensors", "transform_config":
            {"config_groups": {"u": {"apply": [{"location": "weight_input"}, {"location": "input"}]}}}}})");
    add("more experts than there are", "qwen3_moe", R"({"num_experts_per_tok": 5})");
  }

  void what_cannot_be_run_is_named() {
    QFETCH(QString, model);
    QFETCH(QByteArray, changes);
    const QString source = with_settings(model, changes);
    QS_CONTAINS(run_cli(QStringList{"evaluate", source} + fixture_windows()).errors, QTest::currentDataTag());
    QCOMPARE(run_cli({"analyze", source}).exit_code, 0);
  }

  void a_run_warns_of_weights_and_positions_that_are_beyond_the_settings() {
    const QString source =
        with_settings("llama", R"({"num_hidden_layers": 1, "max_position_embeddings": 20})");
    const QString output = run_cli(QStringList{"evaluate", source} + fixture_windows()).output;
    QS_CONTAINS(output, "does not use, so the run says nothing of them: model.layers.1.");
    QS_CONTAINS(output, "was made for at most 20 tokens, and a window has 24");
    QS_CONTAINS(run_cli({"evaluate", fixture("models/gpt2")}).errors, "embeddings for 64 positions");
  }
};

QTEST_GUILESS_MAIN(ArchitecturesTest)
#include "architectures_test.moc"
