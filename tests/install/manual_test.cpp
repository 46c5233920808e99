// Runs each command in the manual that needs no download, on small files with the names that it uses.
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

  void its_commands_run_data() {
    QTest::addColumn<QString>("command");
    const QRegularExpression block("```sh\n(.*?)```", QRegularExpression::DotMatchesEverythingOption);
    int found = 0;
    for (const QString& page : pages()) {
      for (const auto& match : block.globalMatch(QString::fromUtf8(read_file(page)))) {
        for (const QString& line : match.captured(1).replace("./run cli", "quantscope-cli").split('\n')) {
          if (!line.startsWith("quantscope-cli") || line.contains("hf:") || line.contains('[')) continue;
          QTest::addRow("%d %s", ++found, qPrintable(QFileInfo(page).fileName())) << line;
        }
      }
    }
    QVERIFY(found > 15);
  }

  void its_commands_run() {
    QFETCH(const QString, command);
    const Outcome outcome = run_program("sh", {"-c", "cd \"$0\"; " + command, folder_.path()},
                                        {"PATH=" + QFileInfo(cli_program()).path() + ":/usr/bin:/bin"});
    QVERIFY2(outcome.exit_code == 0, qPrintable(command + '\n' + outcome.errors));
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
