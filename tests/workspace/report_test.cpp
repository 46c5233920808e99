// The command `report`, as its user runs it.
#include <QDir>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QRegularExpression>
#include <QTemporaryDir>

#include "tests/support/checks.h"
#include "tests/support/programs.h"

using namespace quantscope::test;

class ReportTest : public QObject {
  Q_OBJECT

  using Files = QMap<QString, QByteArray>;

  std::optional<QTemporaryDir> folder_;

  [[nodiscard]] QString path(const QString& name) const { return folder_->filePath(name); }

  static void run(const QStringList& arguments) {
    const Outcome outcome = run_cli(arguments);
    if (outcome.exit_code != 0) throw std::runtime_error(outcome.errors.toStdString());
  }

  void save(const QStringList& command) const {
    run(command + QStringList{"--save", path("work.quantscope")});
  }

  static Files report_of(const QString& workspace, const QStringList& options = {}) {
    const QTemporaryDir output;
    run(QStringList{"report", workspace, "--output", output.path()} + options);
    return files_within(output.path());
  }

  static QString all_matches(const QString& text, const char* pattern) {
    QStringList found;
    for (const auto& match : QRegularExpression(pattern).globalMatch(text)) found.append(match.captured(1));
    return found.join(", ");
  }

  static QString headings_of(const Files& report) { return all_matches(report["index.html"], "<h2>([^<]*)"); }

  static qsizetype charts_in(const Files& report, const QString& section) {
    return report.keys().filter(QRegularExpression("^" + section + "-.*svg$")).size();
  }

  // Every file is linked from the page, every link leads to a file, and every chart is also within the page.
  static void check_files(const Files& report) {
    QStringList linked = all_matches(report["index.html"], "href=\"([^#\"]+)").split(", ");
    linked.append("index.html");
    linked.sort();
    QCOMPARE(linked, report.keys());
    QCOMPARE(report["index.html"].count("src=\"data:image/svg+xml,"), charts_in(report, "\\d+"));
    for (const QString& name : report.keys().filter(".svg"))
      QVERIFY2(is_sound_svg(report[name].toStdString()), qPrintable(name));
  }

 private Q_SLOTS:
  void init() { folder_.emplace(); }

  void it_opens_with_a_summary_and_needs_no_source() {
    const QStringList memory = {"memory", "--params", "7B", "--format", "bf16", "--optimizer", "adam32"};
    save(memory);
    save({"analyze", write_small_gpt2(path("gpt2"))});
    save({"ste", "curve"});
    const Files report = report_of(path("work.quantscope"));
    QCOMPARE(headings_of(report), "Summary, 1. Model, 2. Gradients: Curves, 3. Memory");
    const QString summary = report["index.html"].left(report["index.html"].indexOf("</section>"));
    QCOMPARE(all_matches(summary, "href=\"#(\\w+)"),
             all_matches(report["index.html"], "<section id=\"(s\\d)"));
    QS_CONTAINS(summary, "The totals hide damage to h.1.mlp.c_fc.weight");
    QS_CONTAINS(summary, "98 GB");  // 7e9 · (2 + 4 + 8) bytes
    QVERIFY(charts_in(report, "01") > 1 && charts_in(report, "02") == 3 && charts_in(report, "03") == 1);
    QCOMPARE(report["03-memory.csv"], run_cli(memory + QStringList{"--csv", "-"}).output);
    check_files(report);

    QVERIFY(QDir(path("gpt2")).removeRecursively());
    QVERIFY(report_of(path("work.quantscope")) == report);
  }

  void sections_are_chosen_by_command_or_number() {
    for (const char* count : {"1M", "2M"}) save({"memory", "--params", count});
    save({"ste", "curve"});
    const QString workspace = path("work.quantscope");
    QCOMPARE(headings_of(report_of(workspace, {"--section", "memory"})), "Summary, 1. Memory, 2. Memory");
    const Files chosen = report_of(workspace, {"--section", "3", "--section", "ste curve", "--section", "1"});
    QCOMPARE(headings_of(chosen), "Summary, 1. Gradients: Curves, 2. Memory");
    QCOMPARE(parse_csv(chosen["02-memory.csv"]).at(0)["params"], "2000000");
    QS_CONTAINS(run_cli({"report", workspace, "--output", path("out"), "--section", "4"}).errors,
                "there is no section '4'; the sections are 1 (ste curve), 2 (memory) and 3 (memory)");
    QVERIFY(!QFile::exists(path("out")));
  }

  void a_folder_that_is_not_empty_keeps_its_files() {
    save({"memory", "--params", "1M"});
    write_file(path("out/index.html"), "mine");
    for (const QString& inner : QStringList{"quantscope-report", "quantscope-report-2"}) {
      QS_CONTAINS(run_cli({"report", path("work.quantscope"), "--output", path("out")}).errors,
                  inner + "/index.html");
      QCOMPARE(headings_of(files_within(path("out/" + inner))), "Summary, 1. Memory");
    }
    QS_CONTAINS(run_cli({"report", path("work.quantscope"), "--output", path("out/index.html")}).errors,
                "cannot make the folder");
    QCOMPARE(read_file(path("out/index.html")), "mine");
  }

  void the_stored_workspaces_have_charts_in_every_section() {
    for (const auto& [name, sections] :
         {std::pair("stored/workspace-1.quantscope", 4), {"stored/workspace-2.quantscope", 5}}) {
      const Files report = report_of(fixture(name));
      for (int i = 1; i <= sections; ++i) QVERIFY2(charts_in(report, QString("0%1").arg(i)) > 0, name);
      check_files(report);
    }
  }

  // Version 1 saved no charts of an analysis, so they must be measured again.
  void no_chart_is_drawn_from_a_missing_or_changed_source() {
    const QString workspace = write_file(path("a b/w"), read_file(fixture("stored/workspace-1.quantscope")));
    const QByteArray table = report_of(fixture("stored/workspace-1.quantscope"))["01-analyze.csv"];
    QCOMPARE(parse_csv(table).size(), 24);
    for (const char* reason : {"source.safetensors: cannot open", "is not what it was"}) {
      const Files report = report_of(workspace);
      QS_CONTAINS(all_matches(report["index.html"], "(cannot be drawn now[^<]*)"), reason);
      QS_CONTAINS(run_cli({"report", workspace, "--output", path("told")}).errors, reason);
      QVERIFY(charts_in(report, "01") == 0 && charts_in(report, "02") > 0);
      QCOMPARE(report["01-analyze.csv"], table);
      QVERIFY(!report["index.html"].contains("a b/"));
      write_file(path("a b/source.safetensors"),
                 read_file(fixture("stored/source.safetensors")).chopped(1) + '\x01');
    }
  }

  // Version 1 did not record the folders that a result's text names.
  void a_moved_workspace_of_version_1_shows_no_folder() {
    QJsonObject workspace =
        QJsonDocument::fromJson(read_file(fixture("stored/workspace-1.quantscope"))).object();
    QJsonObject result = workspace["results"].toArray().first().toObject();
    result["finding"] = "Under codebook:file=/secret a/secret, b/my levels:block=32 it is 3 GB/s.";
    result["notes"] =
        "Read /secret one/Dr. secret/source.safetensors and '/secret two/secret three/x y.npy'. GB/s stays.";
    result = QJsonDocument::fromJson(
                 QJsonDocument(result).toJson().replace(
                     R"("int8:block=row",)", R"("codebook:file=/secret a/secret, b/my levels:block=32",)"))
                 .object();
    workspace["results"] = QJsonArray{result};
    const Files report = report_of(write_file(path("w"), QJsonDocument(workspace).toJson()));
    QS_CONTAINS(report["index.html"], "Under codebook:file=my levels:block=32 it is 3 GB/s.");
    QS_CONTAINS(report["index.html"], "Read source.safetensors and 'x y.npy'. GB/s stays.");
    for (const QString& name : report.keys())
      QCOMPARE(name + all_matches(report[name], "(.{0,40}secret.{0,40})"), name);
  }

  void a_command_gives_all_that_its_page_shows() {
    save({"survey", "random:normal:8x64", "--format", "int3"});
    save({"ste", "probe", "random:normal:8x64"});
    save({"ste", "learn", "random:normal:8x64", "--steps", "2"});
    const Files report = report_of(path("work.quantscope"));
    QS_CONTAINS(report["01-levels.svg"], "int3");
    QS_CONTAINS(report["02-dead_share.svg"], "<title>Share of values that get no gradient</title>");
    QS_CONTAINS(report_of(path("work.quantscope"), {"--section", "ste learn"})["index.html"],
                "Synthetic data.");
  }

  void names_stay_text() {
    const QString name = "h.0.<script>alert(\"&\")</script> /usr/bin.weight";
    const QString model =
        write_file(path("<i>.safetensors"), safetensors({{name, {2, 2}, {1, 2, 3, 500}},
                                                         {"=1+1", {1, 1}, {1}},
                                                         {"h.1.]]>\x1b.weight", {2, 2}, {1, 2, 3, 4}}}));
    save({"analyze", model});
    save({"inspect", model, "--tensor", name});
    QVERIFY(QFile::rename(path("work.quantscope"), path("<u>.quantscope")));
    const Files report = report_of(path("<u>.quantscope"));
    check_files(report);
    const QString page = report["index.html"];
    QVERIFY(!page.contains(QRegularExpression("<script|<i>|<u>|\x1b")));
    QS_CONTAINS(page, "<td>" + name.toHtmlEscaped() + "</td>");
    QS_CONTAINS(report["02-histogram.svg"], name.toHtmlEscaped());
    QS_CONTAINS(report["01-tensors.csv"], "\n'=1+1,");
  }

  void no_file_shows_a_folder() {
    const auto put = [&](const QString& name, const QByteArray& bytes) {
      return write_file(path("private one/" + name), bytes);
    };
    const QString model = put("private models/model.gguf", read_file(fixture("plan/model.gguf")));
    const QString other = put("private other/other.gguf", read_file(model));
    const QString importance = put("private data/imatrix.gguf", read_file(fixture("plan/imatrix.gguf")));
    const QString baseline = put("private times/before.csv", read_file(fixture("stored/benchmark-1.csv")));
    const QString levels = put("private v1.b levels/levels", "-1\n0\n0.5\n1\n");
    const QString codebook = "codebook:file=" + levels + ":block=32";
    const QString output = QFileInfo(put("private output/old", "")).path();
    const QString workspace = path("private one/work.quantscope");
    const QString tensor = "blk.0.attn_q.weight";
    for (const QStringList& command : QList<QStringList>{
             {"analyze", model, "--format", codebook, "--importance", importance},
             {"analyze", "text:skip=0:" + levels},
             {"compare", model, other},
             {"inspect", model, "--tensor", tensor, "--format", codebook},
             {"inspect", model, "--tensor", tensor, "--compare", other},
             {"survey", model, "--format", codebook, "--importance", importance},
             {"plan", model, "--bits", "20", "--format", "q8_0", "--rule", "*attn_q*=" + codebook, "--output",
              output + "/plan.json"},
             {"export", model, "--format", "q8_0", "--output", output + "/../private output/q8.gguf"},
             {"export", write_small_gpt2(path("private one/gpt2")) + '/', "--format", codebook, "--output",
              output + "/restored/"},
             {"ste", "probe", model, "--tensor", tensor, "--upstream-file", other},
             {"adam", "random:normal:99", "--steps", "1", "--optimizer", "adam8", "--output",
              output + "/end.npy"},
             {"memory", model, "--format", codebook},
             {"bench", "--kernel", "analyze", "--elements", "4096", "--repeats", "3", "--backend", "cpu",
              "--format", codebook, "--baseline", baseline}})
      run(command + QStringList{"--save", workspace});

    const Files before = report_of(workspace);
    QVERIFY(QDir().rename(path("private one"), path("private two")));
    // Saving to the moved workspace writes its earlier results again.
    run({"formats", "--save", path("private two/work.quantscope")});
    for (const Files& report : {before, report_of(path("private two/work.quantscope"))}) {
      QS_CONTAINS(report["index.html"], "codebook:file=levels:block=32");
      QS_CONTAINS(report["index.html"], " to q8.gguf.");
      QS_CONTAINS(report["index.html"], "--importance imatrix.gguf");
      QS_CONTAINS(report["index.html"], "export gpt2 ");
      for (const QString& name : report.keys()) {
        QCOMPARE(name + all_matches(report[name], "(.{0,40}private.{0,40})"), name);
        QVERIFY2(!report[name].contains(QFileInfo(folder_->path()).fileName().toUtf8()), qPrintable(name));
      }
    }
  }
};

QTEST_GUILESS_MAIN(ReportTest)
#include "report_test.moc"
