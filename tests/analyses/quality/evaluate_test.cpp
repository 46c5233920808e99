// The commands that run a model. Expected figures are those of `transformers`, or follow from a definition.
#include <QCryptographicHash>
#include <QTemporaryDir>

#include "engine/analyses/quality/score_summary.h"
#include "engine/calibration/importance_file.h"
#include "tests/support/checks.h"
#include "tests/support/model_fixtures.h"
#include "tests/support/programs.h"

using namespace quantscope;
using namespace quantscope::test;

class EvaluateTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;
  const QStringList int4_ = {"--format", "int4:block=row"};

  static QStringList command_on(const QString& model, const QStringList& options,
                                const char* command = "evaluate") {
    return QStringList{command, fixture("models/" + model)} + fixture_windows() + options;
  }

  static CsvRow row_where(const QList<CsvRow>& rows, const char* column, const QString& value) {
    const auto found = std::ranges::find(rows, value, [&](const CsvRow& row) { return row[column]; });
    return found != rows.end() ? *found : CsvRow();
  }

 private Q_SLOTS:
  void activations_are_quantized_by_token_or_with_calibrated_scales() {
    for (const char* model : {"llama", "gpt2"}) {
      const CsvRow row = cli_table(command_on(model, {"--activations", "int5:block=row"}))[1];
      QCOMPARE(row["candidate"], "activations=int5:block=row");
      QS_CLOSE(row["kl"], peer_scores(model, "activations")["kl"], 0.01);
      const QStringList calibrated = {"--activations",         "int5",
                                      "--calibration",         fixture("models/calibration.npy"),
                                      "--calibration-windows", "1"};
      QS_CLOSE(cli_table(command_on(model, calibrated))[1]["kl"], peer_scores(model, "static")["kl"], 0.01);
    }
    QS_CONTAINS(run_cli(command_on("llama", {"--activations", "int8"})).errors,
                "come from each window itself");
    QS_CONTAINS(run_cli(command_on("llama", {"--activations", "fit4"})).errors, "fit4 is only for weights");
    QS_CONTAINS(run_cli(command_on("llama", {"--kv", "q8_0"})).errors,
                "q8_0 cannot hold the keys of one head");
  }

  void a_group_has_the_kl_of_quantizing_only_that_group() {
    for (const auto& [model, by, group, variant] :
         {std::tuple("llama", "layer", "model.layers.1", "layer"),
          {"llama", "role", "self_attn.o_proj", "role"},
          {"llama", "tensor", "model.embed_tokens.weight", "embedding"},
          {"gpt2", "layer", "transformer.h.1", "layer"},
          {"gpt2", "role", "attn.c_proj", "role"},
          {"gpt2", "role", "transformer.wte", "embedding"}}) {
      const auto rows = cli_table(command_on(model, int4_ + QStringList{"--by", by}));
      QS_CLOSE(row_where(rows, "group", group)["kl"], peer_scores(model, variant)["kl"], 1e-4);
      double shares = 0;
      for (const CsvRow& row : rows) shares += row["kl_share"].toDouble();
      QS_NEAR(shares, 1, 1e-9);
    }
  }

  void groups_of_experts_and_of_an_untied_head_agree_with_the_rules() {
    const auto rows = cli_table(command_on("qwen3_moe", int4_ + QStringList{"--by", "role"}));
    for (const auto& [group, pattern] :
         {std::pair("mlp.experts.down_proj", "*.down_proj.weight"), {"lm_head", "lm_head.*"}})
      QCOMPARE(row_where(rows, "group", group)["kl"],
               cli_table(command_on("qwen3_moe", int4_ + QStringList{"--include", pattern}))[1]["kl"]);
  }

  void a_format_its_plan_and_its_export_are_one_model() {
    // Blocks of 7 run from one row into the next, and one rule turns the rows of a matrix.
    const QStringList format = {"--format", "int4:block=7", "--axis", "*c_fc.weight=0", "--keep", "*wpe*"};
    const QString model = fixture("models/gpt2");
    const QString plan = folder_.filePath("plan.json");
    const QString file = folder_.filePath("restored.safetensors");
    QCOMPARE(run_cli(QStringList{"plan", model, "--bits", "13", "--output", plan} + format).exit_code, 0);
    QCOMPARE(run_cli(QStringList{"export", model, "--dtype", "f32", "--output", file} + format).exit_code, 0);
    const auto rows = cli_table(command_on("gpt2", format + QStringList{"--other", file}));
    QVERIFY(rows[1]["kl"].toDouble() > 1e-3);
    QCOMPARE(cells(rows[2], "candidate kl perplexity"), file + ' ' + cells(rows[1], "kl perplexity"));
    QCOMPARE(rows[1]["bytes"], cli_table(QStringList{"analyze", model, "--summary"} + format)[0]["bytes"]);
    QCOMPARE(run_cli({"export", model, "--dtype", "f32", "--plan", plan, "--output", file}).exit_code, 0);
    const auto planned = cli_table(command_on("gpt2", {"--plan", plan, "--other", file}));
    QCOMPARE(planned[1]["kl"], planned[2]["kl"]);
  }

  void another_file_runs_with_its_own_settings() {
    QS_NEAR(cli_table(command_on("llama", {"--other", fixture("models/llama.gguf")}))[1]["kl"].toDouble(), 0,
            1e-6);
    const Outcome changed = run_cli(command_on("qwen2", {"--other", fixture("models/qwen2-sliding")}));
    QS_CONTAINS(changed.output, "runs with its own settings: ");
    QS_CONTAINS(run_cli(command_on("qwen2", {"--other", fixture("models/qwen3"), "--by", "layer"})).errors,
                "other weights or shapes");
    QS_CONTAINS(run_cli(command_on("qwen2", {"--other", fixture("models/llama")})).errors,
                "has 1,030 tokens and the original has 40");
  }

  void the_finding_gives_the_share_of_top_tokens_that_stay() {
    const double share = peer_scores("llama", "weights")["same_top_share"].toDouble();
    QS_CONTAINS(run_cli(command_on("llama", int4_)).output,
                QString("keeps %1 % of the top tokens.").arg(100 * share, 0, 'f', 1));
  }

  void a_format_that_holds_a_part_is_not_ranked() {
    const QStringList command = {"evaluate", "--context", "16", "--format", "q4_k", "--format", "nf4"};
    QS_CONTAINS(
        run_cli(command).output,
        "data. q4_k can hold only 0.0 % of the weights, and leaves the rest unquantized. nf4 has a KL");
    QCOMPARE(cli_table(command)[1]["covered_share"], "0");
  }

  void a_source_that_is_already_quantized_is_said_to_be() {
    const QString packed = folder_.filePath("packed");
    QCOMPARE(run_cli({"export", fixture("models/qwen2"), "--format", "nf4", "--packed", "--output", packed})
                 .exit_code,
             0);
    QS_CONTAINS(run_cli(QStringList{"evaluate", packed} + fixture_windows()).output,
                "Warning: The source is already quantized");
    QS_CONTAINS(run_cli({"analyze", packed}).errors, "note: The source is already quantized");
    QVERIFY(!run_cli({"analyze", fixture("models/qwen2")}).errors.contains("already"));
  }

  void the_rules_keep_inputs_too() {
    const QStringList activations = {"--activations", "int5:block=row"};
    const auto rows = cli_table(command_on("llama", activations + QStringList{"--by", "role"}));
    QCOMPARE(row_where(rows, "group", "mlp.down_proj")["kl"],
             cli_table(command_on("llama", activations + QStringList{"--include", "*down*"}))[1]["kl"]);
    QCOMPARE(cli_table(command_on("llama", activations + QStringList{"--keep", "*"}))[1]["kl"], "0");
  }

  // The twin computes the same, with a norm that is 64 times as large, and matrices after it that undo that.
  void a_rescaled_twin_has_its_own_static_scales_and_no_blame() {
    const QString twin = write_changed_model("mistral", folder_.filePath("twin"), [](NamedTensor& tensor) {
      const float factor = tensor.name.contains("post_attention")                         ? 64
                           : tensor.name.contains("gate_") || tensor.name.contains("up_") ? 1.0F / 64
                                                                                          : 1;
      for (float& value : tensor.values) value *= factor;
    });
    const QStringList calibrated = {"--activations",         "int5",
                                    "--calibration",         fixture("models/calibration.npy"),
                                    "--calibration-windows", "1"};
    QCOMPARE(cli_table(command_on("mistral", calibrated + QStringList{"--other", twin}))[1]["kl"],
             cli_table(command_on("mistral", calibrated))[1]["kl"]);
    const QString split = run_cli(command_on("mistral", {"--other", twin, "--by", "role"})).output;
    QS_CONTAINS(split, "so none can be blamed");
    QVERIFY(!split.contains("the most KL"));
  }

  void a_result_is_saved_even_if_its_reader_leaves_early() {
    const QString saved = folder_.filePath("early.quantscope");
    run_program("sh", {"-c", R"("$0" tokenize --save "$1" | head -1)", cli_program(), saved});
    QS_CONTAINS(read_file(saved), "19,844 tokens");
  }

  void each_token_has_a_row() {
    const auto rows = cli_table(command_on("llama", int4_ + QStringList{"--per-token"}));
    QCOMPARE(rows.size(), 66);
    const auto ids = values_in<qint64>(read_file(fixture("models/tokens.npy")).right(qsizetype{6} * 24 * 8));
    QCOMPARE(cells(rows[11], "window position token"), QString("1 12 %1").arg(ids[24 + 13]));
    double sum = 0;
    for (const CsvRow& row : rows) sum += row["kl"].toDouble();
    QS_NEAR(sum / 66, peer_scores("llama", "weights")["kl"].toDouble(), 1e-5);
  }

  void no_figure_depends_on_the_threads() {
    const QStringList command = {"evaluate",  "sample-lm", "--format",  "q4_0", "--kv",     "q8_0",
                                 "--context", "130",       "--windows", "3",    "--threads"};
    QCOMPARE(cli_table(command + QStringList{"1"}), cli_table(command + QStringList{"5"}));
  }

  void no_winner_is_named_inside_the_noise() {
    const QStringList command = {"evaluate", "sample-lm", "--context",      "128",     "--windows",
                                 "2",        "--format",  "int8:block=row", "--format"};
    QS_CONTAINS(run_cli(command + QStringList{"int8:block=row:round=away"}).output, "tie for closest");
    QS_CONTAINS(run_cli(command + QStringList{"int3"}).output,
                "Synthetic data. int8:block=row stays closest");
    // The difference is 1 in half of the stretches and -0.6 in the others. Token by token, its mean of 0.2
    // would be 4 standard errors. Over the 8 stretches it is 0.7.
    TokenScores a(256);
    for (std::size_t i = 0; i < a.size(); ++i) a[i].kl = i / 32 % 2 == 0 ? 2 : 0.4;
    QVERIFY(!kl_differs(a, TokenScores(256, {0, 1})));
    QVERIFY(kl_differs(a, TokenScores(256, {0, 0.4})));
  }

  void a_short_text_is_an_error_that_says_how_much_there_is() {
    const QString text = write_file(folder_.filePath("short.txt"), QByteArray(1300, 'a'));
    QS_CONTAINS(run_cli({"evaluate", "--text", text}).errors,
                "has 1,300 tokens, which fill 2 windows of 512; 8 windows would need 4,096");
    QS_CONTAINS(run_cli({"evaluate", "--text", text, "--windows", "1", "--csv", text}).errors, "short.txt");
    QCOMPARE(read_file(text).size(), 1300);
    const QString ids =
        write_file(folder_.filePath("ids.safetensors"), safetensors({{"ids", {4}, {1, 2, 256, 3}}}));
    QS_CONTAINS(run_cli({"evaluate", "--tokens", ids, "--context", "4", "--windows", "1"}).errors,
                "has the token 256, but the model's vocabulary ends at 255");
  }

  void the_built_in_text_is_frozen() {
    const QByteArray text = read_file(project_path("resources/data/built-in-text.txt"));
    QCOMPARE(QCryptographicHash::hash(text, QCryptographicHash::Sha1).toHex(),
             "7f06d5e21167b5ccd65a2c9d0c27d155b06ca02e");
    QCOMPARE(cli_table({"tokenize", "sample-lm"}).size(), text.size());
    QS_CONTAINS(run_cli({"evaluate", "--windows", "1"}).output, "the built-in text, which is model-written");
  }

  void inputs_and_importance_are_those_of_transformers() {
    const QString own = folder_.filePath("importance.safetensors");
    const QString imatrix = folder_.filePath("imatrix.gguf");
    for (const auto& [model, name, gguf_name] :
         {std::tuple("llama", "model.layers.1.mlp.up_proj.weight", "blk.1.ffn_up.weight"),
          {"gpt2", "transformer.h.0.attn.c_attn.weight", "blk.0.attn_qkv.weight"}}) {
      auto expected = parse_csv(read_file(fixture("models/inputs.csv")));
      expected.removeIf([wanted = model](const CsvRow& row) { return row["model"] != wanted; });
      const auto rows = cli_table(command_on(model, {}, "activations"));
      QCOMPARE(rows.size(), expected.size());
      for (const QString& output : {own, imatrix})
        QCOMPARE(run_cli(command_on(model, {"--output", output}, "calibrate")).exit_code, 0);
      const ImportanceFile importance = read_importance_file(own.toStdString(), {});
      for (const CsvRow& peer : expected) {
        const CsvRow row = row_where(rows, "tensor", peer["tensor"]);
        for (const char* column : {"rms", "absmax", "kurtosis", "sqnr_db"})
          QS_CLOSE(row[column], peer[column], 1e-4);
        QS_NEAR(row["outlier_ratio"].toDouble(), peer["absmax"].toDouble() / peer["rms"].toDouble(), 1e-3);
        QS_NEAR(importance.entries.at(peer["tensor"].toStdString()).input.values[3] /
                    peer["fourth_mean_square"].toDouble(),
                1, 1e-4);
      }
      QS_NEAR(read_importance_file(imatrix.toStdString(), {}).entries.at(gguf_name).input.values[3] /
                  row_where(expected, "tensor", name)["fourth_mean_square"].toDouble(),
              1, 1e-4);
    }
  }

  void importance_covers_every_matrix_and_replaces_no_model() {
    const QString own = folder_.filePath("experts.safetensors");
    const QString imatrix = folder_.filePath("experts.gguf");
    for (const char* model : {"qwen3_moe", "qwen3_moe.gguf"}) {
      QList<QList<CsvRow>> weighted;
      for (const QString& output : {own, imatrix}) {
        QCOMPARE(run_cli(command_on(model, {"--output", output}, "calibrate")).exit_code, 0);
        weighted.append(
            cli_table({"analyze", fixture("models/") + model, "--format", "nf4", "--importance", output}));
      }
      for (qsizetype i = 0; i < weighted[0].size(); ++i) {
        const CsvRow& row = weighted[0][i];
        if (!row["shape"].contains('x')) continue;
        QVERIFY2(!row["weighted_sqnr_db"].isEmpty(), qPrintable(row["tensor"]));
        if (row["tensor"].contains("ffn") || row["tensor"].contains("layers"))
          QS_CLOSE(weighted[1][i]["weighted_sqnr_db"], row["weighted_sqnr_db"], 1e-5);
      }
    }
    const QString model = write_file(folder_.filePath("model.gguf"), read_file(fixture("models/gpt2.gguf")));
    QS_CONTAINS(run_cli(command_on("gpt2", {"--output", model}, "calibrate")).errors,
                "it is a file of tensors");
    for (const QString& output : {own, imatrix})
      QS_CONTAINS(run_cli({"export", model, "--format", "nf4", "--output", output}).errors,
                  "it is a file of tensors");
  }

  void a_saved_run_has_its_figures_in_a_report() {
    const QString workspace = folder_.filePath("runs.quantscope");
    const QString text =
        write_file(folder_.filePath("markup.txt"), QByteArray("<b>&amp;\x01\n😅 ").repeated(9));
    for (const QStringList& command :
         {QStringList{"evaluate", "--format", "nf4", "--by", "tensor"}, {"activations"}})
      QCOMPARE(run_cli(command +
                       QStringList{"--text", text, "--context", "64", "--windows", "2", "--save", workspace})
                   .exit_code,
               0);
    QCOMPARE(run_cli({"report", workspace, "--output", folder_.filePath("report")}).exit_code, 0);
    const auto files = files_within(folder_.filePath("report"));
    const QStringList charts = files.keys().filter(".svg");
    QCOMPARE(charts.size(), 9);
    for (const QString& chart : charts) QVERIFY2(is_sound_svg(files[chart].toStdString()), qPrintable(chart));
    QVERIFY(!files["index.html"].contains(folder_.path().toUtf8()));
  }
};

QTEST_GUILESS_MAIN(EvaluateTest)
#include "evaluate_test.moc"
