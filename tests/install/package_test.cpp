#include <QTemporaryDir>

#include "tests/support/checks.h"
#include "tests/support/programs.h"

using namespace quantscope::test;

class PackageTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;
  QString prefix_ = folder_.filePath("installed");
  QString build_ = folder_.filePath("build");

  static void run_cmake(const QStringList& arguments) {
    const Outcome outcome = run_program(CMAKE_PROGRAM, arguments);
    if (outcome.exit_code != 0) throw std::runtime_error((outcome.output + outcome.errors).toStdString());
  }

  QString completed(const QString& line) {
    const QString script =
        "source \"$0\"; COMP_WORDS=(\"$@\"); COMP_CWORD=$(($# - 1));"
        "_quantscope_cli \"$1\" \"${COMP_WORDS[-1]}\" \"${COMP_WORDS[-2]}\"; echo -n \"${COMPREPLY[*]}\"";
    return run_program("bash", QStringList{"-c", script,
                                           prefix_ + "/share/bash-completion/completions/quantscope-cli",
                                           "quantscope-cli"} +
                                   line.split(' '))
        .output;
  }

 private Q_SLOTS:
  void initTestCase() {
    run_cmake({"--install", BUILD_FOLDER, "--prefix", prefix_});
    run_cmake(
        {"-S", project_path("docs/example"), "-B", build_, "-G", "Ninja", "-DCMAKE_PREFIX_PATH=" + prefix_});
    run_cmake({"--build", build_});
  }

  void a_program_outside_the_tree_analyses_a_file() {
    // The step is 1, so the error is 0.5 and the SQNR is 10·log10((127² + 0.5²) / 0.5²).
    const QString model = write_file(folder_.filePath("model"),
                                     safetensors({{"a", {1, 2}, {127, 1}}, {"b", {1, 2}, {127, 0.5F}}}));
    QCOMPARE(run_program(build_ + "/worst-tensor", {model, "int8"}).output, "b: 48.0967 dB\n");
    QS_CONTAINS(run_program(build_ + "/worst-tensor", {model, "int1"}).errors, "unknown format 'int1'");
  }

  void a_program_outside_the_tree_runs_a_command() {
    const QString model = write_small_gpt2(folder_.filePath("gpt2"));
    const QString chart = folder_.filePath("chart.svg");
    const Outcome outcome = run_program(build_ + "/plan-chart", {model, "6", chart});
    QVERIFY2(outcome.exit_code == 0, qPrintable(outcome.errors));
    QString expected;
    for (const CsvRow& row : cli_table({"plan", model, "--bits", "6", "--runtime", "bitsandbytes"}))
      expected += row["tensor"] + ": " + row["format"] + '\n';
    QS_CONTAINS(expected, "h.1.mlp.c_fc.weight: ");
    QVERIFY2(outcome.output.startsWith(expected.toUtf8()), outcome.output);
    QS_CONTAINS(read_file(chart), "<title>Cost against size</title>");
    QS_CONTAINS(run_program(build_ + "/plan-chart", {model, "six", chart}).errors, "not 'six'");
  }

  void both_headers_go_into_one_program() {
    const QString source = write_file(folder_.filePath("both.cpp"), R"(
      #include <quantscope/analyze.h>
      #include <quantscope/run.h>
      #include <iostream>
      int main() {
        namespace api = quantscope::api;
        const auto typed = quantscope::analyze("random:normal:8x64", {.formats = {"nf4"}});
        const auto table = api::run("analyze", {{"source", {"random:normal:8x64"}}, {"format", {"nf4"}}}).tables[0];
        for (std::size_t i = 0; i < table.columns.size(); ++i) {
          if (table.columns[i] == "sqnr_db") std::cout << (std::get<double>(table.rows[0][i]) == typed.rows[0].sqnr_db);
        }
        for (const std::string& name : api::commands()) std::cout << ',' << name;
        std::stop_source stop;
        stop.request_stop();
        try {
          api::run("analyze", {}, {.stop = stop.get_token()});
        } catch (const std::exception&) {
          std::cout << ";stopped";
        }
        try {
          api::run("ste");
        } catch (const std::runtime_error& failure) {
          std::cout << ';' << failure.what();
        }
      })");
    const QString library = prefix_ + "/" LIBRARY_FOLDER;
    const Outcome built =
        run_program(COMPILER, {"-std=c++20", source, "-o", source + ".out", "-I" + prefix_ + "/include",
                               "-L" + library, "-Wl,-rpath," + library, "-lquantscope"});
    QVERIFY2(built.exit_code == 0, qPrintable(built.errors));
    QCOMPARE(run_program(source + ".out", {}).output,
             "1,list,analyze,inspect,compare,evaluate,activations,calibrate,tokenize,formats,survey,plan,"
             "export,ste curve,ste probe,ste learn,ste train,"
             "adam,adam state,watch,memory,bench,selftest,report;stopped;there is no command 'ste'");
  }

  void the_program_runs_and_has_its_man_page() {
    QS_CONTAINS(run_program(prefix_ + "/bin/quantscope-cli", {"list"}).output, "embed.weight");
    const QString page = read_file(prefix_ + "/share/man/man1/quantscope-cli.1");
    QS_CONTAINS(page, ".SS ste curve\n");
    QS_CONTAINS(page, "\\-\\-llama\\-quantize");
  }

  void bash_completes_commands_options_and_choices() {
    QCOMPARE(completed("an"), "analyze");
    QCOMPARE(completed("ste "), "curve probe learn train");
    QCOMPARE(completed("ste probe model --upstream-"), "--upstream-file");
    QCOMPARE(completed("plan --ru"), "--runtime --rule");
    QCOMPARE(completed("plan model --runtime "), "all bitsandbytes llama.cpp compressed-tensors");
    QCOMPARE(completed("plan mod"), "");
  }
};

QTEST_GUILESS_MAIN(PackageTest)
#include "package_test.moc"
