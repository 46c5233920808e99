// Includes run one way, as docs/architecture.md draws them.
#include <QDirIterator>
#include <QRegularExpression>

#include "tests/support/checks.h"
#include "tests/support/files.h"

using namespace quantscope::test;

class LayersTest : public QObject {
  Q_OBJECT

  QList<std::pair<QString, QString>> includes_;  // from a file of the product to a header

  void forbid(const QString& header_pattern, const QString& unless_in) {
    const QRegularExpression forbidden(header_pattern);
    const QRegularExpression allowed(unless_in);
    for (const auto& [file, header] : includes_) {
      QVERIFY2(!header.contains(forbidden) || file.contains(allowed),
               qPrintable(file + " includes " + header));
    }
  }

 private Q_SLOTS:
  void initTestCase() {
    const QRegularExpression include("#include [<\"]([^>\"]+)");
    for (const char* folder : {"engine", "ui", "app"}) {
      for (QDirIterator files(project_path(folder), {"*.h", "*.cpp", "*.cu"}, QDir::Files,
                              QDirIterator::Subdirectories);
           files.hasNext();) {
        const QString path = files.next();
        for (const auto& match : include.globalMatch(QString::fromUtf8(read_file(path)))) {
          includes_.append({path.mid(project_path("").size()), match.captured(1)});
        }
      }
    }
    QVERIFY(includes_.size() > 500);
  }

  void a_layer_includes_only_those_below_it() {
    const QStringList order = {
        "engine/math",     "engine/core",     "engine/results",   "engine/formats",     "engine/backends",
        "engine/quantize", "engine/devices",  "engine/io",        "engine/checkpoints", "engine/calibration",
        "engine/training", "engine/analyses", "engine/workspace", "engine/library",     "ui/models",
        "ui/state",        "ui/widgets",      "ui/charts",        "ui/pages",           "ui/shell"};
    for (qsizetype i = 0; i < order.size(); ++i)
      forbid("^" + order[i], "^(app|" + order.mid(i).join('|') + ")");
    forbid("^ui/", "^(ui|app/gui)");
    forbid("^app/cli", "^app/cli");
    forbid("^tests/", "^$");
  }

  void libraries_stay_where_they_belong() {
    forbid("^Q", "^(ui|app/gui)");
    forbid("^Q(Chart|.*Series|.*Axis)", "^ui/charts/.*cpp");
    forbid("tbb|nlohmann/(?!json_fwd)|Random123", "^engine/.*cpp");
    forbid("nlohmann", "^engine/");
    forbid("^hwy", "^engine/backends/cpu");
    forbid("^cuda", "^engine/backends/cuda");
  }
};

QTEST_GUILESS_MAIN(LayersTest)
#include "layers_test.moc"
