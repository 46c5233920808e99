// The scenarios of `memory`, from a config alone.
#include <QJsonDocument>
#include <QJsonObject>
#include <QTemporaryDir>

#include "tests/support/checks.h"
#include "tests/support/programs.h"

using namespace quantscope::test;

class ScenariosTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;
  // Llama 3 8B, whose published size is 8,030,261,248 parameters.
  const QJsonObject llama3_ = {{"model_type", "llama"},       {"hidden_size", 4096},
                               {"intermediate_size", 14'336}, {"num_hidden_layers", 32},
                               {"num_attention_heads", 32},   {"num_key_value_heads", 8},
                               {"vocab_size", 128'256},       {"max_position_embeddings", 131'072},
                               {"torch_dtype", "bfloat16"}};
  static constexpr qint64 kParameters = 8'030'261'248;

  QStringList command_for(const QJsonObject& config, const QString& options) {
    write_file(folder_.filePath("model/config.json"), QJsonDocument(config).toJson());
    return QStringList{"memory", folder_.filePath("model")} + options.split(' ');
  }
  CsvRow row_of(const QString& options) { return cli_table(command_for(llama3_, options)).first(); }

 private Q_SLOTS:
  void sizes_follow_transformers() {
    const QList<CsvRow> expected = parse_csv(read_file(fixture("memory/expected.csv")));
    QVERIFY(expected.size() > 100);
    for (const CsvRow& theirs : expected) {
      const CsvRow ours = cli_table(QStringList{"memory", fixture("memory/" + theirs["config"] + ".json")} +
                                    theirs["options"].split(' '))
                              .first();
      const QString run = cells(theirs, "config options") + ' ';
      QCOMPARE(run + cells(ours, "weight_bytes adapter_bytes kv_bytes"),
               run + cells(theirs, "weight_bytes adapter_bytes kv_bytes"));
      const double kept = theirs["activation_bytes"].toDouble();
      QVERIFY2(std::abs(ours["activation_bytes"].toDouble() - kept) <= 0.1 * kept,
               qPrintable(run + ours["activation_bytes"]));
    }
  }

  void a_checkpoint_and_its_config_agree() {
    for (const char* model : {"llama", "gpt2", "qwen3_moe", "gemma3_text-types"}) {
      const QString folder = fixture(QString("models/") + model);
      for (const char* scenario : {"train", "qlora", "serve"})
        QCOMPARE(cli_table({"memory", folder, "--scenario", scenario}),
                 cli_table({"memory", folder + "/config.json", "--scenario", scenario}));
    }
  }

  void zero_shards_what_its_paper_says() {
    // Mixed precision takes 2 + 2 + 12 bytes for each parameter (Rajbhandari et al. 2020).
    const std::array<std::array<qint64, 3>, 4> eighths = {
        {{16, 16, 96}, {16, 16, 12}, {16, 2, 12}, {2, 2, 12}}};
    for (std::size_t stage = 0; stage < 4; ++stage) {
      const CsvRow row = row_of("--scenario train --devices 8 --zero " + QString::number(stage));
      QCOMPARE(row["weight_bytes"].toLongLong(), kParameters / 8 * eighths[stage][0]);
      QCOMPARE(row["gradient_bytes"].toLongLong(), kParameters / 8 * eighths[stage][1]);
      QCOMPARE(row["state_bytes"].toLongLong() + row["master_bytes"].toLongLong(),
               kParameters / 8 * eighths[stage][2]);
    }
  }

  void qlora_trains_only_adapters_over_four_bits() {
    // PEFT counts 41,943,040 parameters at rank 16. The embeddings, the output layer and the norms have
    // 1,050,939,392.
    const CsvRow row = row_of("--scenario qlora");
    QCOMPARE(cells(row, "adapter_bytes gradient_bytes master_bytes state_bytes"),
             "83886080 83886080 167772160 335544320");
    // Double quantization takes 4.127 bits (Dettmers et al. 2023).
    QS_NEAR(8 * (row["weight_bytes"].toDouble() - 2 * 1'050'939'392.0) / (kParameters - 1'050'939'392), 4.127,
            0.001);
    // The most bits are those of the layers, beside embeddings of 16 bits.
    const CsvRow tight = row_of("--scenario qlora --checkpointing --card-gib 8");
    QS_NEAR(tight["max_bits_per_weight"].toDouble(),
            4.127 + 8 * tight["spare_bytes"].toDouble() / (kParameters - 1'050'939'392), 0.001);
  }

  void the_most_that_fits_by_hand() {
    // A token takes 2 * 32 * 8 * 128 * 2 = 131,072 bytes, and 24 GiB less the weights leave 9,709,281,280.
    const QString serving = "--scenario serve --card-gib 24 --context 32000";
    const CsvRow row = row_of(serving);
    QCOMPARE(cells(row, "kv_bytes fits spare_bytes max_context max_batch max_weight_bytes"),
             "4194304000 yes 5514977280 74075 2 21575499776");
    QS_NEAR(row["max_bits_per_weight"].toDouble(), 21.494, 0.001);
    // A block of 32 values takes 34 bytes, and the model's own limit comes first.
    QCOMPARE(cells(row_of(serving + " --kv q8_0"), "kv_bytes max_context"), "2228224000 131072");
    QCOMPARE(cells(row_of("--scenario serve --card-gib 8"), "fits spare_bytes max_context max_batch"),
             "no  0 0");
    const QString training = "--scenario qlora --checkpointing --card-gib 12 --context ";
    const qint64 longest = row_of(training + "1")["max_context"].toLongLong();
    QCOMPARE(row_of(training + QString::number(longest))["fits"] +
                 row_of(training + QString::number(longest + 1))["fits"],
             "yesno");
  }

  void what_nobody_can_run_is_labelled() {
    QS_CONTAINS(row_of("--scenario train --format nf4")["status"],
                "quantized weights cannot be trained in full");
    QCOMPARE(row_of("--scenario lora --format nf4")["status"], "ok");
    QS_CONTAINS(cli_table({"memory", "--params", "7B", "--format", "int8"})[0]["status"], "cannot run");
    QS_CONTAINS(cli_table({"memory", fixture("memory/gpt2.json"), "--scenario", "serve", "--context",
                           "1025"})[0]["status"],
                "1,024 positions");
  }

  void a_missing_size_is_named() {
    for (const QString key : {"hidden_size", "intermediate_size", "num_hidden_layers", "num_attention_heads",
                              "vocab_size", "model_type", "num_key_value_heads"}) {
      QJsonObject config = llama3_;
      config["model_type"] = "mistral";
      config.remove(key);
      const Outcome outcome = run_cli(command_for(config, "--scenario serve"));
      QCOMPARE(outcome.exit_code, 1);
      QS_CONTAINS(outcome.errors, key);
    }
  }

  void a_size_that_transformers_defines_is_named() {
    QJsonObject config = llama3_;
    config.remove("num_key_value_heads");
    QS_CONTAINS(run_cli(command_for(config, "--scenario serve")).output,
                "transformers takes num_key_value_heads = 32.");
    config["num_key_value_heads"] = 5;
    QS_CONTAINS(run_cli(command_for(config, "--scenario serve")).errors, "do not divide");
  }

  void bad_input_is_refused() {
    QJsonObject deep = llama3_;
    deep["num_hidden_layers"] = 1'000'000'000;
    QS_CONTAINS(run_cli(command_for(deep, "--scenario train")).errors,
                "num_hidden_layers is above the limit of 1,024");
    for (const auto& [options, message] : std::initializer_list<std::pair<const char*, const char*>>{
             {"--context 8", "--context needs --scenario"},
             {"--scenario serve --kv q4_k", "cannot hold the heads"},
             {"--scenario train --times 10", "do not go together"},
             {"--scenario train --zero 4", "from 0 to 3"},
             {"--scenario train --batch 1000000 --context 1000000000", "limit of 2^60"}})
      QS_CONTAINS(run_cli(command_for(llama3_, options)).errors, message);
    QS_CONTAINS(run_cli(command_for(llama3_, "--scenario serve --rank 8")).output, "The rank is not used");
    QS_CONTAINS(run_cli({"memory", "sample", "--scenario", "train"}).errors, "no config.json");
    QCOMPARE(run_cli({"analyze", folder_.filePath("model")}).exit_code, 1);
  }

  void a_cached_config_is_enough_and_its_result_is_saved() {
    write_file(folder_.filePath("hub/models--a--b/snapshots/1/config.json"), QJsonDocument(llama3_).toJson());
    const QStringList cache = {"HF_HUB_CACHE=" + folder_.filePath("hub")};
    const QString saved = folder_.filePath("saved.quantscope");
    QS_CONTAINS(run_cli({"memory", "hf:a/b", "--scenario", "serve", "--save", saved}, cache).output,
                "Serving 8.03 B parameters");
    QCOMPARE(run_cli({"report", saved, "--output", folder_.filePath("report")}).exit_code, 0);
    const QByteArray bars = read_file(folder_.filePath("report/01-memory.svg"));
    QVERIFY(is_sound_svg(bars.toStdString()) && bars.contains("12 GiB"));
  }
};

QTEST_GUILESS_MAIN(ScenariosTest)
#include "scenarios_test.moc"
