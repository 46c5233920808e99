// Replays what the fuzzers found, and cuts and spoils the fixtures in a fixed way. A crash or a sanitizer's
// report is the failure that matters.
#include <QDir>

#include "tests/fuzz/feed_reader.h"
#include "tests/support/checks.h"
#include "tests/support/files.h"

using namespace quantscope::test;

class FindingsTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void each_finding_ends_in_a_result_or_an_error() {
    for (const QFileInfo& finding : QDir(project_path("tests/fuzz/findings")).entryInfoList(QDir::Files)) {
      const std::string target = finding.fileName().section('-', 0, 0).toStdString();
      QVERIFY(std::ranges::count(fuzz_targets(), target) == 1);
      QVERIFY2(feed_reader(target, read_file(finding.filePath()).toStdString()) != "another kind",
               qPrintable(finding.fileName()));
    }
  }

  void a_spoiled_packed_model_does_no_harm() {
    for (const QFileInfo& model : QDir(fixture("packed")).entryInfoList(QDir::Dirs | QDir::NoDotAndDotDot)) {
      const QMap<QString, QByteArray> files = files_within(model.filePath());
      const std::string whole =
          (files.value("config.json", "{}\n") + files["model.safetensors"]).toStdString();
      QCOMPARE(feed_reader("packing", whole), "");
      for (std::size_t at = whole.find_first_of("123456789"); at < 600;
           at = whole.find_first_of("123456789", at + 5))
        feed_reader("packing", std::string(whole).replace(at, 1, "1"));
    }
  }

  void a_spoiled_model_or_tokenizer_does_no_harm() {
    const auto spoil = [](const char* target, const std::string& whole, std::size_t end, std::size_t step) {
      QCOMPARE(feed_reader(target, whole), "");
      for (std::size_t at = whole.find_first_of("123456789"); at < end;
           at = whole.find_first_of("123456789", at + step))
        feed_reader(target, std::string(whole).replace(at, 1, "1"));
    };
    for (const char* name : {"models/qwen3_moe-mixed", "models/gemma3_text-types", "models/gpt2"}) {
      const QMap<QString, QByteArray> files = files_within(fixture(name));
      const QByteArray config = files["config.json"].simplified() + '\n';
      spoil("model", (config + files["model.safetensors"]).toStdString(), config.size(), 1);
    }
    for (const char* name : {"tokenizers/unusual/tokenizer.json", "tokenizers/sentencepiece.gguf"})
      spoil("tokenizer", read_file(fixture(name)).toStdString(), 2000, 40);
  }

  void a_cut_workspace_is_refused_and_a_spoiled_one_does_no_harm() {
    for (const char* name : {"stored/workspace-1.quantscope", "stored/workspace-2.quantscope"}) {
      const std::string whole = read_file(fixture(name)).toStdString();
      QCOMPARE(feed_reader("workspace", whole), "");
      for (std::size_t at = 16; at + 32 < whole.size(); at += whole.size() / 20) {
        const std::string refusal = feed_reader("workspace", whole.substr(0, at));
        QS_CONTAINS(refusal.c_str(), "cut short");
        feed_reader("workspace", std::string(whole).replace(at, 1, "7"));
      }
    }
  }

  void a_cut_file_is_refused_and_a_spoiled_one_does_no_harm() {
    for (const auto& [target, name] : {std::pair("safetensors", "fp8.safetensors"),
                                       {"safetensors", "../stored/packed-1.safetensors"},
                                       {"npy", "fortran.npy"},
                                       {"zip", "deflated.npz"},
                                       {"zip", "views.pt"},
                                       {"pickle", "legacy.bin"},
                                       {"gguf", "part-00001-of-00002.gguf"}}) {
      const std::string whole = read_file(fixture(QString("files/") + name)).toStdString();
      QCOMPARE(feed_reader(target, whole), "");
      for (std::size_t at = 16; at + 32 < whole.size(); at += 1 + whole.size() / 150) {
        const std::string refusal = feed_reader(target, whole.substr(0, at));
        QS_CONTAINS(refusal.c_str(), "truncated");
        std::string spoiled = whole;
        spoiled[at] = static_cast<char>(~spoiled[at]);
        feed_reader(target, spoiled);
      }
    }
  }

  void a_spoiled_tensor_of_several_arrays_does_no_harm() {
    for (const auto& [target, name] : {std::pair("onnx", "onnx/plain.onnx"),
                                       {"onnx", "onnx/quantized.onnx"},
                                       {"distributed", "torch/distributed.seed"},
                                       {"pickle", "torch/protocol1.pt"},
                                       {"zip", "torch/quantized.pt"},
                                       {"zip", "torch/torchao.pt"},
                                       {"zip", "torch/bnb.pt"},
                                       {"zip", "torch/adafactor.pt"}}) {
      const std::string whole = read_file(fixture(name)).toStdString();
      QCOMPARE(feed_reader(target, whole), "");
      for (std::size_t at = 4; at < whole.size(); at += 1 + whole.size() / 100) {
        std::string spoiled = whole;
        spoiled[at] ^= 1;
        feed_reader(target, spoiled);
      }
    }
  }
};

QTEST_GUILESS_MAIN(FindingsTest)
#include "findings_test.moc"
