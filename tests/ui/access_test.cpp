// Every page in a small window, from the keyboard, for a screen reader, and with decimal commas.
#include <QAbstractButton>
#include <QAccessible>
#include <QComboBox>
#include <QHeaderView>
#include <QLineEdit>
#include <QSpinBox>

#include "tests/ui/window_driver.h"
#include "ui/pages/page.h"

using namespace quantscope::test;
using namespace quantscope::ui;

class AccessTest : public QObject {
  Q_OBJECT

  static QString described(const QWidget* widget) {
    return widget == nullptr ? ""
                             : widget->metaObject()->className() + (" '" + widget->objectName() + "' in ") +
                                   described(widget->parentWidget());
  }

  static QList<QWidget*> tab_stops(WindowDriver& app) {
    QList<QWidget*> stops;
    for (QTest::keyClick(&app.window(), Qt::Key_Tab); !stops.contains(QApplication::focusWidget());
         QTest::keyClick(QApplication::focusWidget(), Qt::Key_Tab))
      stops.append(QApplication::focusWidget());
    return stops;
  }

 private Q_SLOTS:
  void every_control_has_a_name_and_a_tab_stop_within_the_window() {
    WindowDriver app;
    app.use_short_runs();
    for (const std::string& view : app.view_commands()) {
      app.show_view(view);
      QCOMPARE(app.window().size(), QSize(1280, 720));
      const QList<QWidget*> stops = tab_stops(app);
      for (QWidget* control : app.window().findChildren<QWidget*>()) {
        const bool takes_keys =
            (control->focusPolicy() & Qt::TabFocus) != 0 && control->focusProxy() == nullptr;
        if (!control->isVisible() || !control->isEnabled() || !takes_keys) continue;
        const QByteArray where = (QString::fromStdString(view) + ": " + described(control)).toUtf8();
        const auto* button = qobject_cast<QAbstractButton*>(control);
        QVERIFY2(stops.contains(control), where);
        QVERIFY2(!control->accessibleName().isEmpty() || (button != nullptr && !button->text().isEmpty()),
                 where);
      }
    }
  }

  void a_locale_with_decimal_commas_changes_no_table() {
    QMap<std::string, QByteArray> tables;
    for (const QLocale& locale : {QLocale::c(), QLocale(QLocale::German)}) {
      QLocale::setDefault(locale);
      WindowDriver app;
      app.use_short_runs();
      app.show_view("ste curve");
      app.type(app.find<QLineEdit>("Step"), locale.toString(0.25));
      for (const char* view :
           {"analyze", "inspect", "plan", "ste curve", "ste probe", "ste train", "memory"}) {
        app.show_view(view);
        if (!tables.contains(view)) tables[view] = app.csv_of_copied_command();
        QCOMPARE(app.exported_csv(), tables[view]);
      }
    }
  }
};

QTEST_MAIN(AccessTest)
#include "access_test.moc"
