#include <QJsonDocument>
#include <QTemporaryDir>

#include "tests/support/checks.h"
#include "tests/support/programs.h"
#include "tests/support/tensors.h"

using namespace quantscope::test;

class PlanTest : public QObject {
  Q_OBJECT

  static Floats scaled(std::size_t count, int seed, float factor) {
    Floats values = gaussian(count, seed);
    for (float& value : values) value *= factor;
    return values;
  }

  QTemporaryDir folder_;
  QString model_ =
      write_file(folder_.filePath("model"), safetensors({{"bias", {8}, gaussian(8)},
                                                         {"l.0.experts.0.w", {4, 32}, scaled(128, 1, 9)},
                                                         {"l.0.experts.1.w", {4, 32}, scaled(128, 2, 0.1F)},
                                                         {"lm_head.weight", {8, 32}, scaled(256, 3, 0.2F)},
                                                         {"wte.weight", {8, 32}, scaled(256, 4, 3)}}));
  QStringList formats_ = {"--format", "int2", "--format", "int4", "--format", "int8"};

  QString planned(const QStringList& options) {
    QStringList chosen;
    for (const CsvRow& row : cli_table(QStringList{"plan", model_} + formats_ + options))
      chosen.append(row["format"]);
    return chosen.join(' ');
  }

  QString refusal(const QStringList& options) {
    const Outcome outcome = run_cli(QStringList{"plan", model_} + formats_ + options);
    return QString("%1 %2").arg(outcome.exit_code).arg(outcome.errors);
  }

 private Q_SLOTS:
  void it_is_the_best_of_all_assignments_that_fit() {
    const QList<CsvRow> cells = cli_table(QStringList{"analyze", model_, "--exclude", "bias"} + formats_);
    for (const int budget : {240, 300, 431, 432, 600, 816}) {
      double least = INFINITY;
      for (int picks = 0; picks < 81; ++picks) {
        int bytes = 32;
        double cost = 0;
        for (int tensor = 0, rest = picks; tensor < 4; ++tensor, rest /= 3) {
          const CsvRow& cell = cells[3 * tensor + rest % 3];
          bytes += cell["bytes"].toInt();
          cost += cell["mse"].toDouble() * cell["elements"].toDouble();
        }
        if (bytes <= budget) least = std::min(least, cost);
      }
      int bytes = 0;
      double cost = 0;
      for (const CsvRow& row :
           cli_table(QStringList{"plan", model_, "--size", QString::number(budget)} + formats_)) {
        bytes += row["bytes"].toInt();
        cost += row["cost"].toDouble();
      }
      QVERIFY(bytes <= budget);
      QS_NEAR(cost, least, 1e-9 * least);
    }
    const Outcome outcome = run_cli(QStringList{"plan", model_, "--size", "0.6kB"} + formats_);
    QS_CONTAINS(outcome.output, "No plan that fits costs less.");
    QS_CONTAINS(outcome.errors, "rests on weight error alone");
  }

  void the_bits_that_analyze_prints_are_enough() {
    const QString bits =
        cli_table({"analyze", model_, "--summary", "--format", "int2"})[0]["bits_per_weight"];
    QCOMPARE(planned({"--bits", bits}), "keep int2 int2 int2 int2");
    QCOMPARE(planned({"--bits", "99"}), "keep int8 int8 int8 int8");
    QCOMPARE(planned({"--bits", "32", "--format", "keep"}), "keep keep keep keep keep");
  }

  void rules_and_ties_are_obeyed() {
    QCOMPARE(planned({"--size", "528"}), "keep int8 int2 int2 int8");
    QCOMPARE(planned({"--size", "560", "--tie", "@experts", "--tie", "@embeddings"}),
             "keep int8 int8 int4 int4");
    QCOMPARE(planned({"--size", "528", "--tie", "*.0.w, *.1.w", "--rule", "*.1.w=int2"}),
             "keep int2 int2 int4 int8");
    QCOMPARE(planned({"--size", "2000", "--rule", "*=nf4:block=32", "--rule", "wte*=keep", "--rule",
                      "lm*=ignore"}),
             "keep nf4:block=32 nf4:block=32 keep");
  }

  void a_config_ties_the_embeddings() {
    write_file(folder_.filePath("tied/model.safetensors"), read_file(model_));
    for (const bool ties : {true, false}) {
      write_file(folder_.filePath("tied/config.json"),
                 ties ? "{\"tie_word_embeddings\": true}" : "{\"tie_word_embeddings\": false}");
      const QList<CsvRow> rows =
          cli_table(QStringList{"plan", folder_.filePath("tied"), "--size", "528"} + formats_);
      QCOMPARE(rows[3]["format"] == rows[4]["format"], ties);
    }
  }

  void a_candidate_keeps_what_it_cannot_hold() {
    QCOMPARE(planned({"--bits", "32", "--format", "q4_k"}), "keep keep keep keep keep");
    QS_CONTAINS(run_cli({"plan", model_, "--bits", "5", "--format", "q4_k"}).errors,
                "4 tensors that no candidate holds");
    const QString odd = write_file(folder_.filePath("odd"), safetensors({{"w", {1, 2}, {1, NAN}}}));
    QCOMPARE(cli_table({"plan", odd, "--bits", "32", "--format", "int8"})[0]["status"], "non-finite values");
  }

  void what_cannot_be_done_is_refused() {
    QS_CONTAINS(refusal({"--size", "239"}), "the smallest possible size is 240 bytes");
    QS_CONTAINS(refusal({}), "2 quantscope-cli: give a budget");
    QS_CONTAINS(refusal({"--size", "1,500MB"}), "could be read in two ways");
    QS_CONTAINS(refusal({"--bits", "9", "--rule", "wte*"}), "expected GLOB=SPEC");
    QS_CONTAINS(refusal({"--bits", "9", "--rule", "wte*=q4_k"}), "cannot hold tensor 'wte.weight'");
    QS_CONTAINS(refusal({"--bits", "9", "--tie", "@embeddings", "--rule", "wte*=nf4", "--keep", "lm*"}),
                "'lm_head.weight' is set to keep and 'wte.weight' is set to nf4");
    QS_CONTAINS(refusal({"--bits", "9", "--output", model_}), "one of the inputs");
  }

  void a_plan_for_another_model_is_refused_with_the_first_mismatch() {
    const QString path = folder_.filePath("plan.json");
    planned({"--bits", "5", "--output", path});
    const QByteArray plan = QJsonDocument::fromJson(read_file(path)).toJson(QJsonDocument::Compact);
    for (const auto& [from, to, message] :
         {std::tuple("[8,32]", "[8,33]", "tensor 'lm_head.weight' as 8x32, not 8x33"),
          {"experts", "others", "has no tensor 'l.0.others.0.w'"},
          {R"({"axis":0,"format":"keep","name":"bias","shape":[8]},)", "", "'bias', which the plan lacks"},
          {R"(plan":1)", R"(plan":2)", "use a newer QuantScope"},
          {R"("axis":0)", R"("axis":-1)", "its axis must be a whole number"},
          {"quantscope_plan", "other", "not a plan"}}) {
      write_file(path, QByteArray(plan).replace(from, to));
      const Outcome outcome =
          run_cli({"export", model_, "--plan", path, "--output", folder_.filePath("out")});
      QCOMPARE(outcome.exit_code, 1);
      QS_CONTAINS(outcome.errors, message);
      QVERIFY(!QFile::exists(folder_.filePath("out")));
    }
  }

  void a_gguf_plan_becomes_arguments_of_llama_quantize() {
    const QString model = fixture("plan/model.gguf");
    const QString plan = folder_.filePath("gguf.json");
    const QString types = folder_.filePath("types");
    const QList<CsvRow> rows = cli_table({"plan", model, "--bits", "32", "--rule", "*=q8_0", "--rule",
                                          "*_exps.weight=q4_0", "--rule", "*_q.*=keep", "--output", plan});
    QCOMPARE(cells(rows[2], "format status"), "keep llama-quantize leaves it as it is");
    QCOMPARE(run_cli({"export", model, "--plan", plan, "--llama-quantize", "--output", types}).exit_code, 0);
    QCOMPARE(read_file(types),
             "--tensor-type ^blk\\.0\\.attn_q\\.weight$=f32\n"
             "--tensor-type ^blk\\.0\\.ffn_up_exps\\.weight$=q4_0\n"
             "--token-embedding-type q8_0\n");
    QS_CONTAINS(run_cli({"export", model, "--format", "nf4", "--llama-quantize", "--output", types}).errors,
                "has no such type");
    QS_CONTAINS(run_cli({"export", model_, "--format", "q4_0", "--llama-quantize", "--output", types}).errors,
                "takes only GGUF");
  }

  // The blocks of attn_k_b run along its last axis of 32, and not along the 256 values of a head.
  void llama_quantize_gets_a_type_for_each_embedding_and_for_a_stack_of_heads() {
    const QString model = write_file(folder_.filePath("heads.gguf"),
                                     gguf_file({{"token_embd.weight", {4, 256}, gaussian(1024, 1)},
                                                {"per_layer_token_embd.weight", {4, 256}, gaussian(1024, 2)},
                                                {"blk.0.attn_k_b.weight", {4, 8, 32}, gaussian(1024, 3)}}));
    const QString plan = folder_.filePath("heads.json");
    const QString types = folder_.filePath("heads");
    cli_table({"plan", model, "--size", "2240", "--format", "q4_k", "--format", "q4_0", "--rule",
               "token_embd*=q8_0", "--rule", "per_layer*=q4_0", "--output", plan});
    QCOMPARE(run_cli({"export", model, "--plan", plan, "--llama-quantize", "--output", types}).exit_code, 0);
    QCOMPARE(read_file(types),
             "--tensor-type ^blk\\.0\\.attn_k_b\\.weight$=q4_0\n"
             "--tensor-type ^per_layer_token_embd\\.weight$=q4_0\n"
             "--tensor-type ^token_embd\\.weight$=q8_0\n");
  }
};

QTEST_GUILESS_MAIN(PlanTest)
#include "plan_test.moc"
