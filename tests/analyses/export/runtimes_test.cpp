// Exports for runtimes, read back by our own decoders. tests/peers loads them in the runtimes themselves.
#include <QDir>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QTemporaryDir>

#include "engine/checkpoints/open_source.h"
#include "engine/core/setting_values.h"
#include "engine/core/tensor_view.h"
#include "tests/support/checks.h"
#include "tests/support/decoded_values.h"
#include "tests/support/model_fixtures.h"
#include "tests/support/programs.h"

using namespace quantscope;
using namespace quantscope::test;

class RuntimesTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;
  QString wide_;

  static QStringList calibration() {
    return {"--calibration", fixture("models/tokens.npy"), "--calibration-windows", "6", "--context", "24"};
  }

  Outcome try_export(const QString& source, const QString& name, const QString& options,
                     const QStringList& more = {}) {
    return run_cli(QStringList{"export", source, "--output", folder_.filePath(name)} + options.split(' ') +
                   more);
  }

  QString exported(const QString& source, const QString& name, const QString& options,
                   const QStringList& more = {}) {
    const Outcome outcome = try_export(source, name, options, more);
    if (outcome.exit_code != 0) throw std::runtime_error(outcome.errors.toStdString());
    return folder_.filePath(name);
  }

  static qint64 weight_bytes(const QString& path) {
    return QFileInfo(QFileInfo(path).isDir() ? path + "/model.safetensors" : path).size();
  }

  static QJsonObject quantization_config(const QString& folder) {
    return QJsonDocument::fromJson(read_file(folder + "/config.json"))["quantization_config"].toObject();
  }

  static QMap<QString, QString> types_in(const QString& path) {
    QMap<QString, QString> types;
    for (const CsvRow& row : cli_table({"list", path})) types[row["tensor"]] = row["dtype"];
    return types;
  }

  // The file must have the size and the KL that evaluate gives the recipe.
  void check_measured_is_written(const QString& source, const QString& options) {
    const QStringList more = options.contains("--method") ? calibration() : QStringList();
    const QString path =
        exported(source, options.contains("llama.cpp") ? "same.gguf" : "same", options, more);
    const QList<CsvRow> rows = cli_table(QStringList{"evaluate", source, "--other", path} +
                                         options.split(' ') + more.mid(0, 4) + fixture_windows());
    QVERIFY2(rows[1]["bytes"].toLongLong() == weight_bytes(path), qPrintable(options));
    QCOMPARE(rows[2]["bytes"], rows[1]["bytes"]);
    QVERIFY2(rows[1]["kl"].toDouble() > 0, qPrintable(options));
    QVERIFY2(std::abs(rows[2]["kl"].toDouble() / rows[1]["kl"].toDouble() - 1) < 2e-3,
             qPrintable(source + ' ' + options));
    QDir(folder_.filePath("same")).removeRecursively();
  }

 private Q_SLOTS:
  void initTestCase() { wide_ = write_wide_llama(folder_.filePath("wide"), 1); }

  void a_conversion_has_the_tensors_and_settings_of_llama_cpps_own() {
    for (const QString model : {"llama", "qwen2", "qwen3", "qwen3_moe", "gemma3_text", "gpt2"}) {
      const auto ours =
          open_source(exported(fixture("models/" + model), "whole.gguf", "--runtime llama.cpp --format bf16")
                          .toStdString());
      const auto theirs = open_fixture("models/" + model + ".gguf");
      QCOMPARE(ours->catalog().tensors.size(), theirs->catalog().tensors.size());
      for (std::size_t i = 0; i < theirs->catalog().tensors.size(); ++i) {
        const TensorInfo& info = theirs->catalog().tensors[i];
        const std::size_t own = ours->catalog().index_of(info.name);
        QCOMPARE(ours->catalog().tensors[own].shape, info.shape);
        QCOMPARE(ours->catalog().tensors[own].stored_type, info.stored_type);
        const std::vector<float> found = read_all_floats({*ours, own});
        const std::vector<float> expected = read_all_floats({*theirs, i});
        for (std::size_t j = 0; j < found.size(); ++j)
          QS_NEAR(found[j], expected[j], 1e-6 * std::abs(expected[j]));
      }
      for (const auto& [key, value] : theirs->catalog().settings) {
        // Its converter ignores n_inner, and gives a mixture of experts a size that nothing uses.
        if (key.starts_with("general.") ||
            (key.ends_with(".feed_forward_length") && (model == "gpt2" || model == "qwen3_moe")))
          continue;
        QVERIFY2(ours->catalog().settings.contains(key) && ours->catalog().settings.at(key) == value,
                 key.c_str());
      }
    }
  }

  void the_tokenizer_and_the_chat_template_come_along() {
    for (const auto& [name, pre] : {std::pair<QString, std::string>("gpt-2", "gpt-2"),
                                    {"llama-bpe", "llama-bpe"},
                                    {"qwen2", "qwen2"},
                                    {"smollm", "smollm"},
                                    {"gemma", "default"},
                                    {"legacy", "default"}}) {
      const QString model = write_changed_model("llama", folder_.filePath(name), [](NamedTensor&) {});
      write_file(model + "/tokenizer.json", read_file(fixture("tokenizers/" + name + "/tokenizer.json")));
      write_file(model + "/tokenizer_config.json", R"({"chat_template": "{{ messages }}"})");
      // GGUF cannot say that an added token is sought after normalizing, as one of the legacy tokenizer's is.
      const QString text = name == "legacy" ? project_path("resources/data/built-in-text.txt")
                                            : fixture("tokenizers/text.txt");
      const QString file = exported(model, "tokens.gguf", "--runtime llama.cpp --format f16");
      QCOMPARE(cli_table({"tokenize", file, "--text", text}), cli_table({"tokenize", model, "--text", text}));
      const ModelSettings settings = open_source(file.toStdString())->catalog().settings;
      QCOMPARE(*find_setting<std::string>(settings, "tokenizer.ggml.pre"), pre);
      QCOMPARE(*find_setting<std::string>(settings, "tokenizer.chat_template"), "{{ messages }}");
      QCOMPARE(find_setting<SettingList>(settings, "tokenizer.ggml.tokens")->length, 1030U);
    }
    write_file(folder_.filePath("gemma/tokenizer.json"),
               read_file(fixture("tokenizers/unusual/tokenizer.json")));
    QS_CONTAINS(try_export(folder_.filePath("gemma"), "no.gguf", "--runtime llama.cpp --format f16").errors,
                "llama.cpp cannot load the tokenizer");
  }

  void what_was_measured_is_what_is_written() {
    for (const char* options : {"--mixture Q3_K_M", "--format iq4_xs --method gptq",
                                "--format q5_1 --method awq", "--mixture Q2_K --method weighted"})
      check_measured_is_written(wide_, QString("--runtime llama.cpp ") + options);
    check_measured_is_written(exported(wide_, "f16.gguf", "--runtime llama.cpp --format f16"),
                              "--runtime llama.cpp --format q4_k --method awq");
    // llama.cpp ignores this model's sliding window.
    check_measured_is_written(fixture("models/mistral"), "--runtime llama.cpp --format bf16");
    for (const char* options :
         {"int4:group=32:scale=f16 --method gptq", "int4:group=128:zero=on",
          "int4:block=row:zero=on --method awq", "int8:block=row", "int8:group=64:zero=on", "fp8-e4m3",
          "fp8-e4m3:block=row", "nvfp4", "nvfp4 --method gptq"})
      check_measured_is_written(wide_, QString("--runtime compressed-tensors --format ") + options);
    for (const char* options : {"nf4", "fp4:scale=dq:block=128", "nf4:scale=dq --method gptq"})
      check_measured_is_written(wide_, QString("--runtime bitsandbytes --format ") + options);
    check_measured_is_written(fixture("models/gpt2"), "--runtime bitsandbytes --format nf4 --method awq");
    check_measured_is_written(fixture("models/qwen3_moe"),
                              "--runtime compressed-tensors --format int4:block=row --method gptq");
  }

  void a_kept_matrix_of_a_quantized_file_keeps_its_blocks() {
    const QString first = exported(wide_, "q5.gguf", "--runtime llama.cpp --format q5_k");
    const QString second = exported(first, "q4.gguf", "--runtime llama.cpp --format q4_0 --keep *ffn*");
    QCOMPARE(types_in(second)["blk.0.ffn_up.weight"] + types_in(second)["blk.0.attn_q.weight"], "q5_kq4_0");
    const auto values = [](const QString& path) {
      const auto source = open_source(path.toStdString());
      return read_all_floats({*source, source->catalog().index_of("blk.0.ffn_up.weight")});
    };
    QCOMPARE(values(second), values(first));
    check_measured_is_written(first, "--runtime llama.cpp --format q4_0 --keep *ffn* --method awq");
  }

  void a_folder_has_one_type_of_floats_and_its_config_names_it() {
    const auto config = [](const QString& folder) {
      return QJsonDocument::fromJson(read_file(folder + "/config.json"));
    };
    // The matrices of a quantized source are read as float32, and its embedding as bfloat16.
    const QString first = exported(exported(wide_, "bf16", "--format bf16 --dtype bf16"), "int8",
                                   "--runtime compressed-tensors --format int8:block=row");
    const QString second = exported(first, "nf4", "--runtime bitsandbytes --format nf4 --keep *mlp*");
    QCOMPARE(types_in(second)["model.layers.0.mlp.up_proj.weight"] + types_in(second)["model.norm.weight"],
             "bf16bf16");
    QCOMPARE(config(second)["dtype"].toString(), "bfloat16");
    QCOMPARE(
        config(exported(wide_, "nvfp4", "--runtime compressed-tensors --format nvfp4"))["dtype"].toString(),
        "bfloat16");
    QVERIFY(config(exported(wide_, "whole", "--runtime compressed-tensors --size 1GB"))["quantization_config"]
                .isUndefined());
  }

  void another_models_tokenizer_is_not_left_beside_an_export() {
    const QString folder = exported(wide_, "stale", "--runtime bitsandbytes --format nf4");
    write_file(folder + "/tokenizer.json", "{}");
    QS_CONTAINS(try_export(wide_, "stale", "--runtime bitsandbytes --format nf4").errors,
                "it holds tokenizer.json");
    QS_CONTAINS(try_export(wide_, "stale", "--format nf4").errors, "already held tokenizer.json");
  }

  void a_method_names_the_matrices_that_it_cannot_serve() {
    QS_CONTAINS(
        try_export(wide_, "crosswise", "--format int4:group=32 --axis *up_proj*=1", calibration()).errors,
        "inputs of model.layers.0.mlp.up_proj.weight, so they are rounded to the nearest code");
  }

  void fused_matrices_share_the_scale_of_a_tensor() {
    const QByteArray file = read_file(
        exported(wide_, "fp8", "--runtime compressed-tensors --format fp8-e4m3 --activations fp8-e4m3",
                 calibration()) +
        "/model.safetensors");
    const qint64 length = values_in<qint64>(file.left(8))[0];
    const QJsonDocument header = QJsonDocument::fromJson(file.mid(8, length));
    const auto scale = [&](const QString& name) {
      return values_in<float>(
          file.mid(8 + length + header["model.layers.0." + name]["data_offsets"][0].toInteger(), 4))[0];
    };
    const auto source = open_source(wide_.toStdString());
    float absmax = 0;
    for (const std::string role : {"q", "k", "v"}) {
      for (const float value : read_all_floats(
               {*source, source->catalog().index_of("model.layers.0.self_attn." + role + "_proj.weight")}))
        absmax = std::max(absmax, std::abs(value));
    }
    for (const QString role : {"q", "k", "v"})
      QCOMPARE(scale("self_attn." + role + "_proj.weight_scale"), absmax / 448);
    const QList<CsvRow> inputs = cli_table(QStringList{"activations", wide_} + fixture_windows());
    QCOMPARE(inputs[0]["tensor"], "model.layers.0.self_attn.q_proj.weight");
    QCOMPARE(scale("self_attn.k_proj.input_scale"), inputs[0]["absmax"].toFloat() / 448);
    const QJsonObject config = quantization_config(folder_.filePath("fp8"));
    QCOMPARE(config["format"].toString(), "float-quantized");
    QCOMPARE(config["ignore"].toArray(), QJsonArray{"lm_head"});
    QCOMPARE(config["config_groups"]["group_0"]["input_activations"]["dynamic"], QJsonValue(false));
  }

  void a_plans_size_is_the_size_of_its_file() {
    const QString plan = folder_.filePath("plan.json");
    for (const auto& [runtime, budget] : {std::pair<QString, qint64>("llama.cpp", 260'001),
                                          {"compressed-tensors", 420'000},
                                          {"bitsandbytes", 700'000}}) {
      const QString options = "--runtime " + runtime;
      const QString name = runtime == "llama.cpp" ? "planned.gguf" : runtime;
      const QList<CsvRow> rows = cli_table(
          {"plan", wide_, "--runtime", runtime, "--size", QString::number(budget), "--output", plan});
      const qint64 promised = QJsonDocument::fromJson(read_file(plan))["bytes"].toInteger();
      QVERIFY(promised <= budget && promised > budget * 7 / 10);
      QCOMPARE(weight_bytes(exported(wide_, name, options, {"--plan", plan})), promised);
      QCOMPARE(weight_bytes(exported(wide_, name, options, {"--size", QString::number(budget)})), promised);
      QMap<QString, QString> formats;
      for (const CsvRow& row : rows) formats[row["tensor"]] = row["format"];
      QCOMPARE(formats["model.embed_tokens.weight"] == "keep", runtime != "llama.cpp");
      if (runtime == "compressed-tensors")
        QCOMPARE(formats["model.layers.0.self_attn.q_proj.weight"],
                 formats["model.layers.0.self_attn.v_proj.weight"]);
    }
    QVERIFY(weight_bytes(exported(wide_, "planned.gguf", "--runtime llama.cpp --size 230kB --refine",
                                  calibration())) <= 230'000);
    // The four matrices of attention, the embedding and the output layer have 196,608 floats.
    const Outcome partial =
        run_cli({"plan", wide_, "--runtime", "llama.cpp", "--bits", "5", "--include", "*mlp*", "--csv", "-"});
    QCOMPARE(partial.exit_code, 0);
    QS_CONTAINS(partial.errors, "is 790 kB larger than the plan");
    // Formats that the runtime lacks still give a plan, which says that it cannot be exported.
    QS_CONTAINS(run_cli({"plan", wide_, "--runtime", "bitsandbytes", "--bits", "6", "--csv", "-", "--rule",
                         "*embed*=nf4:scale=dq"})
                    .errors,
                "cannot be exported for bitsandbytes");
  }

  // The expected types are worked out from llama_tensor_get_type() for eight layers.
  void a_mixture_has_the_types_of_llama_quantize() {
    const QString deep = write_wide_llama(folder_.filePath("deep"), 8);
    const auto of_layers = [](const QMap<QString, QString>& types, const QString& role) {
      QStringList all;
      for (int layer = 0; layer < 8; ++layer)
        all.append(types[QString("blk.%1.%2.weight").arg(layer).arg(role)]);
      return all.join(' ');
    };
    QMap<QString, QString> types = types_in(exported(deep, "mixed.gguf", "--mixture q4_k_m"));
    for (const char* role : {"attn_v", "ffn_down"})
      QCOMPARE(of_layers(types, role), "q6_k q4_k q4_k q6_k q4_k q4_k q6_k q6_k");
    QCOMPARE(types["token_embd.weight"] + ' ' + types["output.weight"] + ' ' + types["output_norm.weight"],
             "q4_k q6_k f32");
    types = types_in(exported(deep, "mixed.gguf", "--mixture IQ4_XS"));
    QCOMPARE(of_layers(types, "ffn_down"), "q5_k iq4_xs iq4_xs iq4_xs iq4_xs iq4_xs iq4_xs iq4_xs");
    QCOMPARE(types["blk.3.attn_v.weight"], "q5_k");
    // Rows of 64 hold no K-quant.
    types = types_in(exported("sample-lm", "mixed.gguf", "--mixture Q3_K_M"));
    QCOMPARE(types["blk.0.attn_q.weight"] + types["blk.0.attn_v.weight"] + types["blk.2.attn_v.weight"] +
                 types["output.weight"],
             "q4_0q5_1q5_0q8_0");
  }

  void what_a_runtime_cannot_load_is_refused_and_nothing_is_written() {
    const QString models = fixture("models/");
    for (const auto& [source, options, reason] : std::vector<std::tuple<QString, QString, QString>>{
             {wide_, "llama.cpp --format nf4", "llama.cpp cannot load nf4: its formats are"},
             {wide_, "llama.cpp --format q4_0:rotate=32", "rotate is only for analysis"},
             {wide_, "llama.cpp --format q8_0 --activations int8:block=row",
              "stores no format for activations"},
             {wide_, "llama.cpp --size 1kB", "is too small"},
             {wide_, "llama.cpp --format q4_0 --method gptq", "needs a calibration text"},
             {"sample-lm", "llama.cpp --format q4_k", "can hold none of the matrices"},
             {"sample", "llama.cpp --format q4_0", "no config.json or GGUF header"},
             {models + "llama-dynamic", "llama.cpp --format f16", "another activation"},
             {models + "llama-yarn", "llama.cpp --format f16", "its rope scaling, 'yarn'"},
             {models + "qwen3_moe-mixed", "llama.cpp --format f16", "some of its layers have no experts"},
             {models + "gpt2-scaled", "llama.cpp --format f16", "cannot load"},
             {wide_, "compressed-tensors --format int4:group=96",
              "rows of 256 do not divide into groups of 96"},
             {wide_, "compressed-tensors --format int4", "a scale for each group or row"},
             {wide_, "compressed-tensors --format int3:group=32", "int4, int8, fp8-e4m3 and nvfp4"},
             {wide_, "compressed-tensors --format int8:block=row --keep *k_proj*",
              "one format for the matrices that are fused"},
             {wide_, "compressed-tensors --format int4:group=32 --activations int8:block=row",
              "need weights in int8:block=row"},
             {wide_, "compressed-tensors --format int8:block=row --activations int8", "need --calibration"},
             {wide_, "compressed-tensors --mixture Q4_K_M", "a mixture of llama.cpp's types"},
             {wide_, "llama.cpp --format Q4_K_M", "is no format, but a mixture"},
             {models + "gpt2", "compressed-tensors --format int8:block=row", "Conv1D"},
             {models + "llama.gguf", "bitsandbytes --format nf4", "needs a config.json"},
             {wide_, "bitsandbytes --format nf4:scale=f16", "its scales are f32 or dq"}}) {
      const QString name = options.startsWith("llama.cpp") ? "refused.gguf" : "refused";
      QS_CONTAINS(try_export(source, name, "--runtime " + options).errors, reason);
      QVERIFY(!QFileInfo::exists(folder_.filePath(name)));
    }
    QS_CONTAINS(try_export(wide_, "name.gguf", "--runtime bitsandbytes --format nf4").errors,
                "this export is a folder");
    QS_CONTAINS(try_export(models + "mistral", "slides.gguf", "--runtime llama.cpp --format f16").errors,
                "no sliding window");
    const QByteArray foreign = read_file(fixture("models/llama.gguf"));
    write_file(folder_.filePath("foreign.gguf"), foreign);
    QVERIFY(try_export(wide_, "foreign.gguf", "--runtime llama.cpp --format q8_0").exit_code != 0);
    QCOMPARE(read_file(folder_.filePath("foreign.gguf")), foreign);
  }
};

QTEST_GUILESS_MAIN(RuntimesTest)
#include "runtimes_test.moc"
