#include <QTemporaryDir>

#include "tests/support/checks.h"
#include "tests/support/programs.h"

using namespace quantscope::test;

class PackageTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;
  QString prefix_ = folder_.filePath("installed");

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
  void initTestCase() { run_cmake({"--install", BUILD_FOLDER, "--prefix", prefix_}); }

  void a_program_outside_the_tree_analyses_a_file() {
    const QString build = folder_.filePath("build");
    run_cmake(
        {"-S", project_path("docs/example"), "-B", build, "-G", "Ninja", "-DCMAKE_PREFIX_PATH=" + prefix_});
    run_cmake({"--build", build});
    // The step is 1, so the error is 0.5 and the SQNR is 10·log10((127² + 0.5²) / 0.5²).
    const QString model = write_file(folder_.filePath("model"),
                                     safetensors({{"a", {1, 2}, {127, 1}}, {"b", {1, 2}, {127, 0.5F}}}));
    QCOMPARE(run_program(build + "/worst-tensor", {model, "int8"}).output, "b: 48.0967 dB\n");
    QS_CONTAINS(run_program(build + "/worst-tensor", {model, "int1"}).errors, "unknown format 'int1'");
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
    QCOMPARE(completed("plan model --runtime "), "all bitsandbytes llama.cpp");
    QCOMPARE(completed("plan mod"), "");
  }
};

QTEST_GUILESS_MAIN(PackageTest)
#include "package_test.moc"
