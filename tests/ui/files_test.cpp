#include <QApplication>
#include <QClipboard>

#include "tests/support/tensors.h"
#include "tests/ui/window_driver.h"

using namespace quantscope::test;
using namespace quantscope::ui;

class FilesTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void a_comparison_fills_both_pages_and_ends_with_its_chip() {
    WindowDriver app;
    const QByteArray other =
        safetensors({{"module.wte.weight", {64, 32}, gaussian(2048, 1)}, {"extra", {1}, {1}}});
    app.press(QKeySequence("Ctrl+D"));
    app.answer_file_dialog(write_file(app.path("other"), other));
    QCOMPARE(app.column("Model table", "Status").count("ok"), 1);
    QCOMPARE(app.exported_csv(), app.csv_of_copied_command());
    app.click_cell("Model table", static_cast<int>(app.column("Model table", "Tensor").indexOf("extra")));
    app.click_cell("Model table",
                   static_cast<int>(app.column("Model table", "Tensor").indexOf("wte.weight")));
    app.click_tab("Errors");
    QS_CONTAINS(app.text("finding"), "Under other this tensor is at -3.");
    QCOMPARE(app.exported_csv(), app.csv_of_copied_command());
    app.click("Comparing with other  ✕");
    QCOMPARE(app.workspace().candidates().size(), 4U);
    QS_CONTAINS(app.text("finding"), "Under int8");
  }

  void a_refused_text_offers_its_options() {
    WindowDriver app;
    app.workspace().open(write_file(app.path("t"), "at,0.5\n1,2\n3,4\n5,6\n").toStdString());
    app.settle();
    app.click("Text options…");
    app.choose("skip", "1");
    QS_CONTAINS(app.text("reading"), "Shape 3x2.");
  }

  void pasted_text_opens_and_can_be_read_otherwise() {
    WindowDriver app;
    qputenv("XDG_CACHE_HOME", app.path("cache").toUtf8());
    QGuiApplication::clipboard()->setText("1,5\n2,25\n7,75\n");
    app.press(QKeySequence::Paste);
    QCOMPARE(app.column("Model table", "Shape").front(), "3x2");
    QS_CONTAINS(app.text("notes"), "Ambiguous");
    app.click("Text options…");
    app.choose("separator", "semicolon");
    QS_CONTAINS(app.text("reading"), "Shape 3. Read as text with decimal commas.");
    QApplication::activePopupWidget()->close();
    QCOMPARE(app.exported_csv(), app.csv_of_copied_command());
  }
};

QTEST_MAIN(FilesTest)
#include "files_test.moc"
