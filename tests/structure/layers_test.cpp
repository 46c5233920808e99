// Includes run one way, as docs/architecture.md lists them, and each library stays in its folders.
#include <QDirIterator>
#include <QRegularExpression>

#include "tests/support/checks.h"
#include "tests/support/files.h"

using namespace quantscope::test;

class LayersTest : public QObject {
  Q_OBJECT

  // A folder includes only itself and those before it.
  const QStringList order_ = {"engine/math",        "engine/core",        "engine/results",
                              "engine/formats",     "engine/backends",    "engine/quantize",
                              "engine/devices",     "engine/io",          "engine/model",
                              "engine/checkpoints", "engine/calibration", "engine/training",
                              "engine/analyses",    "engine/workspace",   "engine/library",
                              "ui/models",          "ui/state",           "ui/widgets",
                              "ui/charts",          "ui/pages",           "ui/shell"};
  QMap<QString, QString> sources_;               // The text of each file of the product.
  QList<std::pair<QString, QString>> includes_;  // Each pair is a file and a header that it includes.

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
        const QString file = path.mid(project_path("").size());
        sources_[file] = QString::fromUtf8(read_file(path));
        for (const auto& match : include.globalMatch(sources_[file]))
          includes_.append({file, match.captured(1)});
      }
    }
    QVERIFY(includes_.size() > 500);
  }

  void every_file_is_in_a_layer() {
    const QRegularExpression layer("^(app/cli|app/gui|app/python|" + order_.join('|') + ")/");
    for (const QString& file : sources_.keys()) QVERIFY2(file.contains(layer), qPrintable(file));
  }

  void the_manual_lists_the_layers_in_their_order() {
    const QRegularExpression row("^\\| `((engine|ui)/\\w+)`", QRegularExpression::MultilineOption);
    QStringList listed;
    for (const auto& match :
         row.globalMatch(QString::fromUtf8(read_file(project_path("docs/architecture.md")))))
      listed.append(match.captured(1));
    QCOMPARE(listed, order_);
  }

  void a_layer_includes_only_those_below_it() {
    for (qsizetype i = 0; i < order_.size(); ++i)
      forbid("^" + order_[i], "^(app|" + order_.mid(i).join('|') + ")");
    forbid("^ui/", "^(ui|app/gui)");
    forbid("^app/cli", "^app/cli");
    forbid("^app/gui", "^app/gui");
    forbid("^(app/python|nanobind)", "^app/python");
    forbid("^tests/", "^$");
  }

  void libraries_stay_where_they_belong() {
    forbid("^Q", "^(ui|app/gui)");
    forbid("^Q(t?Chart|PolarChart|.*Series|.*Axis|.*Legend|Bar|Box(Set|Plot)|Pie)", "^ui/charts/.*cpp");
    forbid("tbb|nlohmann/(?!json_fwd)|Random123", "^engine/.*cpp");
    forbid("nlohmann", "^engine/");
    forbid("^hwy", "^engine/backends/cpu");
    forbid("^cuda", "^engine/backends/cuda");
  }

  // The window takes its options from the commands' field tables. A decrement is outside any string.
  void the_window_spells_no_option() {
    const QRegularExpression literal("//.*|'(?:\\\\.|[^'\\\\])'|\"((?:\\\\.|[^\"\\\\\\n])*)\"");
    const QRegularExpression option("(^|[^\\w-])--([a-z]|$)");
    QStringList spelled;
    for (const QString& file : sources_.keys().filter(QRegularExpression("^ui/"))) {
      for (const auto& match : literal.globalMatch(sources_[file])) {
        if (match.captured(1).contains(option)) spelled.append(file + ": " + match.captured());
      }
    }
    QVERIFY2(spelled.isEmpty(), qPrintable(spelled.join('\n')));
  }
};

QTEST_GUILESS_MAIN(LayersTest)
#include "layers_test.moc"
