#include <QTemporaryDir>

#include "tests/support/checks.h"
#include "tests/support/programs.h"

using namespace quantscope::test;

class FoldersTest : public QObject {
  Q_OBJECT

  std::unique_ptr<QTemporaryDir> folder_;

  QString write(const QString& name, const QByteArray& bytes) {
    return write_file(folder_->filePath(name), bytes);
  }
  void write_weight(const QString& file, const QString& name, qint64 columns = 2) {
    write(file, safetensors({{name, {2, columns}, std::vector<float>(2 * columns, 1)}}));
  }
  QString listed(const QString& columns, const QString& source = {}) {
    QStringList rows;
    for (const CsvRow& row : cli_table({"list", source.isEmpty() ? folder_->path() : source}))
      rows.append(cells(row, columns).trimmed());
    return rows.join(", ");
  }
  QString finding() {
    return QString(run_cli({"analyze", folder_->path(), "--summary"}).output).section("\n\n", 1, 1);
  }

 private Q_SLOTS:
  void init() { folder_ = std::make_unique<QTemporaryDir>(); }

  void a_pipeline_opens_with_each_parts_own_config() {
    write("model_index.json", R"({"unet": ["diffusers", "UNet2DModel"], "text": ["transformers", "GPT2Model"],
                                  "checker": [null, null], "scheduler": ["diffusers", "DDIMScheduler"]})");
    write_weight("unet/diffusion_pytorch_model.safetensors", "h.c_fc.weight");
    write_weight("unet/diffusion_pytorch_model.fp16.safetensors", "h.c_fc.weight");
    write_weight("text/model.safetensors", "h.c_fc.weight");
    write("text/config.json", R"({"model_type": "gpt2"})");
    write_weight("single-file.safetensors", "again");
    write_weight("backup/model.safetensors", "again");
    QCOMPARE(listed("tensor note"), "text.h.c_fc.weight output axis 1, unet.h.c_fc.weight");
    QS_CONTAINS(finding().left(40), "has the least error");
    QFile::remove(folder_->filePath("text/model.safetensors"));
    QVERIFY(finding().startsWith("This is not the whole model: the weights of text are missing."));
  }

  void a_plan_for_the_top_of_a_sentence_transformer_still_applies() {
    write_weight("model.safetensors", "w");
    const QString plan = folder_->filePath("plan.json");
    cli_table({"plan", folder_->path(), "--bits", "32", "--output", plan});
    write("modules.json",
          R"([{"path": "", "type": "models.Transformer"}, {"path": "1_Pooling", "type": "models.Pooling"},
                              {"path": "2_Dense", "type": "models.Dense"}])");
    write_weight("2_Dense/model.safetensors", "linear.weight");
    QCOMPARE(listed("tensor"), "2_Dense.linear.weight, w");
    const QTemporaryDir out;
    QCOMPARE(run_cli({"export", folder_->path(), "--plan", plan, "--output", out.path()}).exit_code, 0);
    QCOMPARE(listed("tensor", out.path()), "2_Dense.linear.weight, w");
  }

  void a_part_may_not_lie_outside_and_unlisted_folders_are_other_models() {
    write_weight("checkpoint-1/model.safetensors", "w");
    QS_CONTAINS(run_cli({"list", folder_->path()}).errors, "open one of its subfolders: checkpoint-1");
    write("modules.json", R"([{"path": "../other"}])");
    QS_CONTAINS(run_cli({"list", folder_->path()}).errors, "lies outside");
  }

  void the_cache_has_revisions_and_subfolders() {
    const QString model = "hub/models--some--model/";
    for (const auto& [reference, commit] :
         {std::pair("main", "aa11"), {"v2", "bb22"}, {"refs/pr/3", "cc33"}}) {
      write(model + "refs/" + reference, commit);
      write_weight(model + "snapshots/" + commit + "/model.safetensors", commit);
      write_weight(model + "snapshots/" + commit + "/a/b/model.safetensors", QString("inner-") + commit);
    }
    qputenv("QUANTSCOPE_TEST_ROOT", folder_->path().toUtf8());
    qputenv("HF_HUB_CACHE", "${QUANTSCOPE_TEST_ROOT}/hub");
    for (const auto& [spec, tensor] : {std::pair("", "aa11"),
                                       {"@v2", "bb22"},
                                       {"@cc33", "cc33"},
                                       {"/a/b", "inner-aa11"},
                                       {"@refs/pr/3/a/b", "inner-cc33"},
                                       {"@v2/a/b/model.safetensors", "inner-bb22"}})
      QCOMPARE(listed("tensor", QString("hf:some/model") + spec), tensor);
    qputenv("HF_HUB_CACHE", "$QUANTSCOPE_TEST_ROOT/hub");
    QCOMPARE(listed("tensor", "hf:some/model"), "aa11");
    QS_CONTAINS(run_cli({"list", "hf:some/model@v9/vae"}).errors,
                "hf download some/model --revision v9 --include 'vae/*.safetensors'");
    QS_CONTAINS(run_cli({"list", "hf:some/model/../x"}).errors, "expected hf:OWNER/NAME");
  }

  void a_head_is_tied_as_transformers_would_tie_it() {
    const auto kinds = [&](const QByteArray& config, float last) {
      write("model.safetensors", safetensors({{"lm_head.weight", {2, 2}, {1, 2, 3, last}},
                                              {"model.embed_tokens.weight", {2, 2}, {1, 2, 3, 4}}}));
      write("config.json", config);
      return listed("kind");
    };
    QCOMPARE(kinds(R"({"model_type": "llama"})", 4), "weight, weight");
    QCOMPARE(kinds(R"({"model_type": "gemma2"})", 4), "buffer, weight");
    QCOMPARE(kinds(R"({"model_type": "gemma2"})", 5), "weight, weight");
    QCOMPARE(kinds(R"({"model_type": "gemma2", "tie_word_embeddings": false})", 4), "weight, weight");
    QCOMPARE(kinds(R"({"model_type": "llava", "text_config": {"tie_word_embeddings": true}})", 4),
             "buffer, weight");
    QCOMPARE(cli_table({"analyze", folder_->path(), "--summary"})[0]["elements"], "4");

    const QTemporaryDir out;
    QCOMPARE(run_cli({"export", folder_->path(), "--format", "int2", "--output", out.path()}).exit_code, 0);
    QCOMPARE(read_file(out.filePath("model.safetensors")).right(32),
             bytes_of<float>({0, 0, 4, 4, 0, 0, 4, 4}));
  }

  void stacks_have_their_models_output_axis() {
    const std::vector<float> values(4, 1);
    write("model.safetensors", safetensors({{"f.experts.down_proj", {1, 2, 2}, values},
                                            {"moe.input_linear.weight", {1, 2, 2}, values}}));
    write("config.json", R"({"model_type": "other", "text_config": {"model_type": "llama4_text"}})");
    QCOMPARE(listed("tensor note"), "f.experts.down_proj.0 output axis 1, moe.input_linear.weight.0");

    const QString plan = write("plan.json", R"({"quantscope_plan": 1, "tensors": [
        {"name": "f.experts.down_proj.0", "shape": [2, 2], "axis": 0, "format": "keep"},
        {"name": "moe.input_linear.weight", "shape": [1, 2, 2], "axis": 0, "format": "int4"}]})");
    const QString out = folder_->filePath("out/packed.safetensors");
    write("out/note", "");
    QCOMPARE(run_cli({"export", folder_->path(), "--plan", plan, "--packed", "--output", out}).exit_code, 0);
    QCOMPARE(listed("dtype", out), "f32, int4");
  }
};

QTEST_GUILESS_MAIN(FoldersTest)
#include "folders_test.moc"
