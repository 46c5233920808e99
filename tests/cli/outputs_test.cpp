// What an output may replace, and where it goes when its name is not that of an ordinary file.
#include <QJsonArray>
#include <QJsonDocument>
#include <QTemporaryDir>
#include <optional>

#include "tests/support/checks.h"
#include "tests/support/programs.h"

using namespace quantscope::test;

class OutputsTest : public QObject {
  Q_OBJECT

  std::optional<QTemporaryDir> folder_;

  [[nodiscard]] QString path(const QString& name) const { return folder_->filePath(name); }

  // In the script, `qs` is the command line.
  [[nodiscard]] Outcome shell(const QString& script) const {
    return run_program("sh",
                       {"-c", R"(cd "$1"; qs() { "$0" "$@"; }; )" + script, cli_program(), folder_->path()});
  }

  void check_refused(const QString& command, const QString& reason) const {
    const auto before = files_within(folder_->path());
    const Outcome outcome = shell("qs " + command);
    QS_CONTAINS(command + ": " + outcome.errors, reason);
    QCOMPARE(outcome.exit_code, 1);
    QCOMPARE(files_within(folder_->path()), before);
  }

  void write_shards(const QString& name, bool has_index) const {
    for (const QString& number : QStringList{"1", "2"})
      write_file(path(name + "/model-0000" + number + "-of-00002.safetensors"),
                 safetensors({{"w" + number, {1, 2}, {1, 2}}}));
    if (has_index)
      write_file(
          path(name + "/model.safetensors.index.json"),
          R"({"weight_map": {"w1": "model-00001-of-00002.safetensors", "w2": "model-00002-of-00002.safetensors"}})");
  }

 private Q_SLOTS:
  void init() { folder_.emplace(); }

  void processes_that_save_at_once_all_keep_their_results() {
    // The first eight race to make the file, and the next eight to change it, half of them through a link.
    QVERIFY(QFile::link("w", path("link")));
    for (const int round : {1, 2}) {
      const Outcome outcome = shell(QString("for i in 1 2 3 4; do qs memory --params %1${i}1 --save w & "
                                            "qs memory --params %1${i}2 --save link & done; wait")
                                        .arg(round));
      QVERIFY2(!outcome.errors.contains("quantscope-cli:"), qPrintable(outcome.errors));
      QCOMPARE(QJsonDocument::fromJson(read_file(path("w")))["results"].toArray().size(), 8 * round);
    }
    QCOMPARE(files_within(folder_->path()).keys(), QStringList({"link", "w"}));
  }

  void a_descriptor_is_written_from_where_it_stands() {
    const QByteArray table = run_cli({"formats", "--csv", "-"}).output;
    QVERIFY(QFile::link("/dev/stdout", path("link")));
    for (const char* script : {"echo before > log; qs formats --csv /dev/stdout >> log; echo after >> log",
                               "echo before > log; qs formats --csv /dev/stderr 2>> log; echo after >> log",
                               "echo before > log; qs formats --csv /dev/fd/3 3>> log; echo after >> log",
                               "{ echo before; qs formats --csv /proc/self/fd/1; echo after; } > log",
                               "{ echo before; qs formats --csv link; echo after; } > log",
                               "{ echo before; qs formats --csv /dev/stdout; echo after; } | cat > log",
                               ("mkfifo pipe; echo before > log; qs formats --csv pipe & cat pipe >> log; "
                                "test -p pipe && echo after >> log")}) {
      QCOMPARE(shell(script).exit_code, 0);
      QVERIFY2(read_file(path("log")) == "before\n" + table + "after\n", script);
    }
    for (const char* script : {"qs formats --csv /dev/stdin < log", "qs formats --csv /dev/fd/9 9>&-"})
      QS_CONTAINS(shell(script).errors, "it is not open for writing");
  }

  void every_kind_of_output_can_go_to_a_stream() {
    write_small_gpt2(path("model"));
    for (const QString& command :
         QStringList{"export model --format nf4 --output", "export model --format nf4 --packed --output",
                     "plan model --bits 20 --format nf4 --output",
                     "adam random:normal:99 --steps 1 --optimizer adam8 --output"}) {
      QCOMPARE(shell("rm -f *.safetensors; echo before > log; qs " + command + " out.safetensors && qs " +
                     command + " /dev/fd/3 3>> log")
                   .exit_code,
               0);
      QVERIFY2(read_file(path("log")) == "before\n" + read_file(path("out.safetensors")),
               qPrintable(command));
    }
    QCOMPARE(shell("rm out.*; qs export model --format nf4 --output out.safetensors").exit_code, 0);
    QVERIFY(shell("qs export model --format nf4 --output /dev/stdout").output ==
            read_file(path("out.safetensors")));
    QCOMPARE(shell("echo before > log; qs formats --save /dev/fd/3 3>> log").exit_code, 0);
    QVERIFY(read_file(path("log")).startsWith("before\n{\"quantscope_workspace\""));
  }

  void no_output_replaces_a_model_or_a_workspace() {
    const QByteArray converted = "GGUF" + bytes_of<quint32>({3}) + bytes_of<qint64>({0, 1, 17}) +
                                 "general.file_type" + bytes_of<quint32>({4, 1});
    write_file(path("source.gguf"), read_file(fixture("plan/model.gguf")));
    for (const auto& [bytes, reason] :
         {std::pair(safetensors({{"w", {1}, {1}}}), "it is a file of tensors"),
          {converted, "it is a file of tensors"},
          {read_file(fixture("files/views.pt")), "it is a file of tensors"},
          {read_file(fixture("files/legacy.bin")), "it is a file of tensors"},
          {read_file(fixture("files/fortran.npy")), "it is a file of tensors"},
          {QByteArray("\x89HDF\r\n\x1a\n\0\0\0\0", 12), "may hold a model"},
          {R"({"weight_map": {}})", "the index of a model's shards"},
          {R"({"model_type": "llama"})", "a model's config"},
          {"0.5,1\n-2e-3,4\n", "a table of numbers"},
          {read_file(fixture("stored/workspace-1.quantscope")), "it is a workspace"}}) {
      write_file(path("precious"), bytes);
      for (const QString& command : QStringList{"analyze --csv", "plan --bits 9 --format nf4 --output",
                                                "export random:normal:4x4 --format nf4 --output",
                                                "export source.gguf --format q8_0 --output",
                                                "export source.gguf --format q8_0 --llama-quantize --output",
                                                "adam random:normal:99 --steps 1 --optimizer adam8 --output"})
        check_refused(command + " precious", reason);
    }
  }

  void an_output_replaces_an_earlier_one_of_its_kind() {
    write_file(path("source.gguf"), read_file(fixture("plan/model.gguf")));
    for (const QString& command :
         QStringList{"list --csv", "plan random:normal:4x64 --bits 9 --format nf4 --output",
                     "export random:normal:4x4 --format nf4 --packed --output",
                     "export source.gguf --format q8_0 --output",
                     "adam random:normal:99 --steps 1 --optimizer adam8 --output"})
      QCOMPARE(shell(QString("rm -f out; echo old > out; qs %1 out && qs %1 out").arg(command)).exit_code, 0);
  }

  void no_output_replaces_a_file_that_an_option_names() {
    const QString levels = "level\n-1\n0\n0.5\n1\n";
    write_file(path("lv.csv"), levels.toUtf8());
    write_file(path("times.csv"), read_file(fixture("stored/benchmark-1.csv")));
    QCOMPARE(shell("qs plan random:normal:4x64 --bits 9 --format nf4 --output plan").exit_code, 0);
    for (const char* command :
         {"plan --bits 9 --rule 'embed.*=codebook:file=lv.csv' --output lv.csv",
          "survey --also codebook:file=lv.csv --csv ./lv.csv",
          "export --format codebook:file=lv.csv --save lv.csv --output out",
          "export random:normal:4x64 --plan plan --output plan", "bench --baseline times.csv --csv times.csv",
          "list lv.csv --csv /dev/stdout >> lv.csv"})
      check_refused(command, "one of the inputs");
  }

  void no_output_hides_a_model() {
    write_shards("indexed", true);
    write_shards("bare", false);
    write_file(path("torch/pytorch_model.bin"), read_file(fixture("files/legacy.bin")));
    write_file(path("gguf/model.gguf"), read_file(fixture("plan/model.gguf")));
    const QString format = " --format int8 --output ";
    for (const char* source : {"indexed", "indexed/model.safetensors.index.json", "random:normal:4x4"})
      check_refused(QString("export ") + source + format + "indexed/model.safetensors",
                    "would then open this file");
    check_refused("list --csv bare/model.safetensors", "would then open this file");
    check_refused("export torch/pytorch_model.bin" + format + "torch/x.safetensors",
                  "and not pytorch_model.bin");
    check_refused("export bare" + format + "bare/x.safetensors", "in the source's folder");

    // These change nothing that a source opens.
    const QByteArray tensors = shell("qs list indexed --csv -").output;
    for (const QString& command :
         QStringList{"export indexed" + format + "indexed/x.safetensors",
                     "export indexed" + format + "indexed/restored",
                     "export gguf/model.gguf" + format + "gguf/x.gguf", "list bare --csv bare/list.csv"})
      QVERIFY2(shell("qs " + command).exit_code == 0, qPrintable(command));
    QCOMPARE(shell("qs list indexed --csv -").output, tensors);
  }
};

QTEST_GUILESS_MAIN(OutputsTest)
#include "outputs_test.moc"
