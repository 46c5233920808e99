// Runs each ```sh block of the manual that calls the command line and needs no download, on small files with
// the names that it uses. A ```text block must follow it. Each line of that must be printed, in that order,
// except a line that is only "…".
#include <QDir>
#include <QRegularExpression>
#include <QTemporaryDir>

#include "tests/support/checks.h"
#include "tests/support/programs.h"

using namespace quantscope::test;

class ManualTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;

  static QStringList pages() {
    QStringList paths = {project_path("README.md")};
    for (const QFileInfo& page : QDir(project_path("docs")).entryInfoList({"*.md"}))
      paths.append(page.filePath());
    return paths;
  }

  static QStringList lines_of(const QString& text) {
    return text.split(QRegularExpression("[ \t\r]*\n"), Qt::SkipEmptyParts);
  }

 private Q_SLOTS:
  void initTestCase() {
    const auto put = [this](const char* name, const QByteArray& bytes) {
      write_file(folder_.filePath(name), bytes);
    };
    for (const char* name : {"model", "base", "tuned"}) write_small_gpt2(folder_.filePath(name));
    for (const char* name : {"model.gguf", "model-f16.gguf", "model-q4_k_m.gguf"})
      put(name, read_file(fixture("plan/model.gguf")));
    put("imatrix.gguf", read_file(fixture("plan/imatrix.gguf")));
    put("model.safetensors", read_file(folder_.filePath("model/model.safetensors")));
    put("optimizer.safetensors", safetensors({{"w.exp_avg", {2}, {1, 2}}, {"w.exp_avg_sq", {2}, {1, 4}}}));
    put("start.npy", safetensors({{"start", {2}, {1, 2}}}));
    put("gradients.npy", safetensors({{"gradients", {2, 2}, {1, 2, 3, 4}}}));
    put("levels.csv", "-1\n-0.2\n0.2\n1\n");
  }

  void its_commands_print_what_it_shows_data() {
    QTest::addColumn<QString>("script");
    QTest::addColumn<QString>("shown");
    const QRegularExpression block("```sh\n(.*?)```(?:\\s*```text\n(.*?)```)?",
                                   QRegularExpression::DotMatchesEverythingOption);
    const QRegularExpression call("^quantscope-cli ", QRegularExpression::MultilineOption);
    int found = 0;
    for (const QString& page : pages()) {
      for (const auto& match : block.globalMatch(QString::fromUtf8(read_file(page)))) {
        const QString script = match.captured(1).replace("./run cli", "quantscope-cli");
        // Brackets mark a synopsis.
        if (!script.contains(call) || script.contains("hf:") || script.contains('[')) continue;
        QTest::addRow("%d %s", ++found, qPrintable(QFileInfo(page).fileName()))
            << script << match.captured(2);
      }
    }
    QVERIFY(found > 15);
  }

  void its_commands_print_what_it_shows() {
    QFETCH(const QString, script);
    QFETCH(const QString, shown);
    const Outcome outcome =
        run_program("bash", {"-eo", "pipefail", "-c", "exec 2>&1; cd \"$0\"\n" + script, folder_.path()},
                    {"PATH=" + QFileInfo(cli_program()).path() + ":/usr/bin:/bin"});
    QVERIFY2(outcome.exit_code == 0, qPrintable(script + outcome.output));
    QStringList expected = lines_of(shown);
    expected.removeAll("…");
    QVERIFY2(!expected.isEmpty(), qPrintable("No output is shown after " + script));
    const QStringList printed = lines_of(outcome.output);
    qsizetype next = 0;
    for (const QString& line : expected) {
      next = printed.indexOf(line, next) + 1;
      QVERIFY2(next > 0, qPrintable(script + "lacks, in its place:\n" + line + "\nin:\n" + outcome.output));
    }
  }

  void its_links_lead_somewhere() {
    const QRegularExpression link("\\]\\(([^)#:]*)#?([^):]*)\\)");
    const QRegularExpression heading("^#+ (.*)", QRegularExpression::MultilineOption);
    for (const QString& page : pages()) {
      for (const auto& match : link.globalMatch(QString::fromUtf8(read_file(page)))) {
        const QString target =
            match.captured(1).isEmpty() ? page : QFileInfo(page).dir().filePath(match.captured(1));
        QVERIFY2(QFile::exists(target), qPrintable(page + match.captured()));
        if (match.captured(2).isEmpty()) continue;
        QStringList anchors;
        for (const auto& title : heading.globalMatch(QString::fromUtf8(read_file(target))))
          anchors.append(
              title.captured(1).toLower().remove(QRegularExpression("[^\\w -]")).replace(' ', '-'));
        QVERIFY2(anchors.contains(match.captured(2)), qPrintable(page + match.captured()));
      }
    }
  }
};

QTEST_GUILESS_MAIN(ManualTest)
#include "manual_test.moc"
