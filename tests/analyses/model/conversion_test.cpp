// Against the models that tests/peers/make_conversion_fixtures.py had llama.cpp's converter convert.
#include <QTemporaryDir>
#include <algorithm>
#include <numeric>

#include "engine/calibration/load_importance.h"
#include "engine/checkpoints/open_source.h"
#include "engine/checkpoints/plan_file.h"
#include "tests/support/checks.h"
#include "tests/support/programs.h"

using namespace quantscope;
using namespace quantscope::test;

class ConversionTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;

  static QString model(const QString& name) { return fixture("converted/" + name); }
  static Catalog catalog_of(const QString& name) { return open_source(model(name).toStdString())->catalog(); }

  static QByteArray replaced(const QString& path, const QByteArray& from, const QByteArray& to) {
    QByteArray bytes = read_file(path);
    if (!bytes.contains(from)) throw std::logic_error("not in the file: " + from.toStdString());
    return bytes.replace(from, to);
  }
  QString edited_gguf(const QString& name, const QByteArray& from, const QByteArray& to) {
    return write_file(folder_.filePath("edited.gguf"), replaced(model(name), from, to));
  }
  QString edited_config(const QString& name, const QByteArray& from, const QByteArray& to) {
    write_file(folder_.filePath("edited/model.safetensors"), read_file(model(name + "/model.safetensors")));
    write_file(folder_.filePath("edited/config.json"), replaced(model(name + "/config.json"), from, to));
    return folder_.filePath("edited");
  }

  static QString differences(const QString& original, const QString& other) {
    QStringList rows;
    for (const CsvRow& row : cli_table({"compare", original, other, "--settings"}))
      rows.append(cells(row, "setting original_value other_value"));
    return rows.join(", ");
  }

  // Returns a plan that keeps every parameter, except those for which `entries` has a format and an axis.
  std::string plan_for(const Catalog& catalog, const QMap<QString, std::pair<QString, int>>& entries) {
    QStringList tensors;
    for (const TensorInfo& info : catalog.tensors) {
      if (!info.is_parameter()) continue;
      const auto [format, axis] = entries.value(info.name.c_str(), {"keep", 0});
      tensors.append(
          QString("{'name':'%1','shape':[%2],'format':'%3','axis':%4}")
              .arg(info.name.c_str(), QString(shape_text(info.shape).c_str()).replace('x', ','), format)
              .arg(axis));
    }
    const QString plan = "{'quantscope_plan':1,'tensors':[" + tensors.join(',') + "]}";
    return write_file(folder_.filePath("plan.json"), plan.toUtf8().replace('\'', '"')).toStdString();
  }
  static QString quantized_by(const std::string& plan, const Catalog& catalog) {
    const Recipe recipe = read_plan(plan, catalog);
    QStringList found;
    for (std::size_t i = 0; i < catalog.tensors.size(); ++i) {
      if (const Treatment& own = recipe.weights[i]; own.format)
        found.append(
            QString("%1 %2 %3").arg(catalog.tensors[i].name.c_str(), own.text().c_str()).arg(own.axis));
    }
    return found.join(", ");
  }

  TensorImportance importance_in(const QString& name, const std::string& tensor,
                                 const std::vector<NamedTensor>& entries) {
    const QByteArray plain = safetensors(entries);
    const qsizetype length = values_in<qint64>(plain.first(8))[0];
    const QByteArray header =
        QByteArray("{'__metadata__':{'quantscope_importance':'1'},").replace('\'', '"') +
        plain.mid(9, length - 1);
    const QString path =
        write_file(folder_.filePath("importance"), safetensors_with_header(header, plain.mid(8 + length)));
    const Catalog catalog = catalog_of(name);
    return load_importance(path.toStdString(), catalog, {})->tensors[catalog.index_of(tensor)];
  }
  static std::vector<float> counting(std::size_t count, float first = 1) {
    std::vector<float> values(count);
    std::iota(values.begin(), values.end(), first);
    return values;
  }

 private Q_SLOTS:
  void a_conversion_is_exact_both_ways_data() {
    QTest::addColumn<QString>("checkpoint");
    QTest::addColumn<QString>("gguf");
    for (const char* name : {"llama", "mistral", "mixtral", "qwen2", "qwen2_moe", "qwen3", "qwen3_moe",
                             "gemma", "gemma2", "gemma3_text", "phi3", "gpt2"})
      QTest::newRow(name) << name << name;
    QTest::newRow("fused in GGUF") << "llama" << "llama-fused";
    QTest::newRow("fused in the checkpoint") << "qwen3_moe-fused" << "qwen3_moe";
    QTest::newRow("tied and stored twice") << "mistral" << "mistral-twice";
  }
  void a_conversion_is_exact_both_ways() {
    QFETCH(QString, checkpoint);
    QFETCH(QString, gguf);
    gguf += ".gguf";
    for (const auto& [original, other] : {std::pair(checkpoint, gguf), {gguf, checkpoint}}) {
      const Outcome outcome = run_cli({"compare", model(original), model(other), "--csv", "-"});
      QVERIFY2(outcome.exit_code == 0 && !outcome.errors.contains("warning", Qt::CaseInsensitive),
               qPrintable(outcome.errors));
      QList<CsvRow> rows = parse_csv(outcome.output);
      rows.removeIf([](const CsvRow& row) { return row["tensor"] == "rope_freqs.weight"; });
      QCOMPARE(rows.size(), std::ranges::count_if(catalog_of(original).tensors, &TensorInfo::is_parameter));
      for (const CsvRow& row : rows)
        QCOMPARE(cells(row, "tensor max_abs_error status"), row["tensor"] + " 0 ok");
      QCOMPARE(differences(model(original), model(other)), "");
    }
  }

  void a_checkpoint_without_a_config_has_the_architecture_of_the_gguf_file() {
    const QString alone =
        write_file(folder_.filePath("alone/w"), read_file(model("llama/model.safetensors")));
    QCOMPARE(cli_table({"compare", alone, model("llama.gguf"), "--summary"})[0]["sqnr_db"], "inf");
  }

  void an_output_layer_is_never_lost() {
    QS_CONTAINS(run_cli({"compare", model("mistral"), model("mistral-twice.gguf")}).errors,
                "output.weight repeats its tied embeddings (exactly");
    const QList<CsvRow> extra = cli_table({"compare", model("mistral"), model("mixtral.gguf"), "--include",
                                           "output.weight", "--include", "model.norm.*"});
    QCOMPARE(cells(extra.back(), "tensor status"), "output.weight missing from the original");
    const CsvRow dropped = cli_table({"compare", model("llama"),
                                      edited_gguf("llama.gguf", bytes_of<qint64>({13}) + "output.weight",
                                                  bytes_of<qint64>({13}) + "unused.weight")})[0];
    QCOMPARE(cells(dropped, "tensor other_tensor bytes"), "lm_head.weight token_embd.weight 0");
    QVERIFY(dropped["sqnr_db"].toDouble() < 0);
  }

  void an_unknown_conversion_is_not_guessed() {
    QS_CONTAINS(
        run_cli({"compare", edited_config("llama", "\"llama\"", "\"olmo\""), model("llama.gguf")}).errors,
        "the conversion of the model type 'olmo' to GGUF's architecture 'llama' is not known");
    QS_CONTAINS(run_cli({"compare", model("qwen2.gguf"), model("llama")}).errors, "is not known");
    const QString five_heads =
        edited_config("llama", "\"num_attention_heads\": 2", "\"num_attention_heads\": 5");
    QS_CONTAINS(
        cli_table({"compare", five_heads, model("llama.gguf"), "--include", "*q_proj.weight"})[0]["status"],
        "rows cannot be put in order");
  }

  void settings_that_differ_are_listed() {
    const QString spoiled = edited_gguf("llama.gguf", bytes_of<float>({100000}), bytes_of<float>({100}));
    QCOMPARE(differences(model("llama"), spoiled), "rope base 100000 100");
    QCOMPARE(differences(spoiled, model("llama.gguf")), "rope base 100 100000");
    const Outcome outcome = run_cli({"compare", model("llama"), spoiled, "--summary"});
    QS_CONTAINS(outcome.output, "The models differ in 1 setting");
    QS_CONTAINS(outcome.output, "Settings differ: rope base is 100000 in the original and 100 in the other.");

    QCOMPARE(differences(model("llama"), edited_gguf("llama.gguf", "rope.freq_base", "rope.misspelt_")),
             "rope base 100000 10000");
    QCOMPARE(differences(model("llama"), edited_gguf("llama.gguf", "rope_freqs", "misspelt__")),
             "rope scaling llama3 none");
    QCOMPARE(differences(model("gemma2.gguf"), edited_gguf("gemma2.gguf", "final_logit", "misspelt___")),
             "logit soft cap 30 not set");
    QCOMPARE(differences(model("qwen2"), edited_config("qwen2", "1e-06", "1e-05")),
             "norm epsilon 1e-06 1e-05");
    QCOMPARE(differences(model("qwen2"), edited_config("qwen2", "silu", "gelu")), "hidden_act silu gelu");
    QCOMPARE(differences(model("qwen2"), edited_config("qwen2", "bfloat16", "float16")), "");
  }

  void a_plan_carries_across() {
    const Catalog gpt2 = catalog_of("gpt2");
    QCOMPARE(quantized_by(plan_for(gpt2, {{"transformer.h.0.mlp.c_fc.weight", {"nf4", 1}},
                                          {"transformer.wte.weight", {"int8", 0}}}),
                          catalog_of("gpt2.gguf")),
             "blk.0.ffn_up.weight nf4 0, token_embd.weight int8 0");
    QCOMPARE(quantized_by(plan_for(catalog_of("gpt2.gguf"), {{"blk.0.attn_qkv.weight", {"nf4", 0}}}), gpt2),
             "transformer.h.0.attn.c_attn.weight nf4 1");
    QCOMPARE(quantized_by(plan_for(catalog_of("mistral"), {{"model.embed_tokens.weight", {"int8", 0}}}),
                          catalog_of("mistral-twice.gguf")),
             "output.weight int8 0, token_embd.weight int8 0");
    const std::string one_expert =
        plan_for(catalog_of("qwen3_moe.gguf"), {{"blk.0.ffn_up_exps.weight.1", {"nf4", 0}}});
    QCOMPARE(quantized_by(one_expert, catalog_of("qwen3_moe")),
             "model.layers.0.mlp.experts.1.up_proj.weight nf4 0");
    QS_CONTAINS(error_of([&] { read_plan(one_expert, catalog_of("qwen3_moe-fused")); }),
                "give them one format");
    QS_CONTAINS(error_of([&] { read_plan(one_expert, catalog_of("qwen3")); }),
                "this plan is for another model");
    Catalog unknown = catalog_of("qwen3_moe");
    unknown.settings["model_type"] = std::string("olmoe");
    QS_CONTAINS(error_of([&] { read_plan(one_expert, unknown); }), "'olmoe' to GGUF is not known");
  }

  void a_plan_may_list_absorbed_scales_and_lack_buffers() {
    const TensorInfo weight = float_tensor_info("w", {2, 2}, DType::f32);
    const Catalog earlier{.tensors = {weight, float_tensor_info("w_scale", {1}, DType::f32)}};
    Catalog now{.tensors = {float_tensor_info("mask", {2}, DType::f32), weight}, .absorbed = {"w_scale"}};
    mark_as_buffer(now.tensors[0], "a mask");
    const std::string plan = plan_for(earlier, {{"w", {"int8", 0}}});
    QCOMPARE(quantized_by(plan, now), "w int8 0");
    QVERIFY(read_plan(plan, now).weights[0].is_ignored);
    QS_CONTAINS(error_of([&] { read_plan(plan_for(earlier, {{"w_scale", {"int8", 0}}}), now); }),
                "has no tensor 'w_scale'");
  }

  // Of a head's six rows, GGUF has them in the order 0, 3, 1, 4, 2, 5.
  void sensitivities_follow_their_rows() {
    const auto entries = [](const QString& name) {
      return std::vector<NamedTensor>{{name + ".input", {1, 8}, counting(8)},
                                      {name + ".output_sensitivity", {6, 1}, counting(6, 0)}};
    };
    const TensorImportance in_gguf =
        importance_in("llama.gguf", "blk.0.attn_k.weight", entries("model.layers.0.self_attn.k_proj.weight"));
    QCOMPARE(in_gguf.input.values, counting(8));
    QCOMPARE(in_gguf.output_sensitivity.values, (std::vector<float>{0, 3, 1, 4, 2, 5}));
    QCOMPARE(importance_in("llama", "model.layers.0.self_attn.k_proj.weight", entries("blk.0.attn_k.weight"))
                 .output_sensitivity.values,
             (std::vector<float>{0, 2, 4, 1, 3, 5}));
    QCOMPARE(importance_in("gpt2.gguf", "blk.0.ffn_up.weight",
                           {{"h.0.mlp.c_fc.weight.input", {8, 1}, counting(8)}})
                 .input.axis,
             1);
  }

  void an_imatrix_gives_each_expert_its_row() {
    const QByteArray name = "blk.0.ffn_up_exps.weight";
    const QString imatrix = write_file(folder_.filePath("imatrix.dat"),
                                       bytes_of<qint32>({1, static_cast<qint32>(name.size())}) + name +
                                           bytes_of<qint32>({1, 16}) + bytes_of(counting(16)));
    const Catalog mixtral = catalog_of("mixtral");
    const SharedImportance importance = load_importance(imatrix.toStdString(), mixtral, {});
    QCOMPARE(importance->tensors[mixtral.index_of("model.layers.0.block_sparse_moe.experts.1.w3.weight")]
                 .input.values,
             counting(8, 9));
  }
};

QTEST_GUILESS_MAIN(ConversionTest)
#include "conversion_test.moc"
