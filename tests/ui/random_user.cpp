#include "tests/ui/random_user.h"

#include <QAbstractItemView>
#include <QApplication>
#include <QComboBox>
#include <QFileDialog>
#include <QHeaderView>
#include <QInputDialog>
#include <QLineEdit>
#include <QMenu>
#include <QMessageBox>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QSlider>
#include <QSpinBox>
#include <QTabBar>

#include "ui/charts/plot.h"

namespace quantscope::test {
namespace {

// Their larger values make work that takes minutes.
bool sets_amount_of_work(const QWidget& control) {
  return QStringList{"Smallest", "Largest", "Updates", "Parameters", "Threads", "Seeds", "rows", "columns"}
      .contains(control.objectName());
}

bool is_control(const QWidget& widget) {
  const auto is_one_of = [&](std::initializer_list<const char*> kinds) {
    return std::ranges::any_of(kinds, [&](const char* kind) { return widget.inherits(kind); });
  };
  return widget.isVisible() && widget.isEnabled() && widget.objectName() != "qt_spinbox_lineedit" &&
         !widget.objectName().endsWith("ext_button") &&
         is_one_of({"QAbstractButton", "QComboBox", "QTabBar", "QLineEdit", "QPlainTextEdit", "QSlider",
                    "QAbstractSpinBox", "QAbstractItemView", "quantscope::ui::Plot"});
}

}  // namespace

QString RandomUser::act() {
  if (auto* dialog = qobject_cast<QDialog*>(QApplication::activeModalWidget())) return answer(*dialog);
  if (QWidget* popup = QApplication::activePopupWidget()) {
    if (below(5) > 0) return use_control(*popup);
    popup->close();
    return "close the popup";
  }
  const int kind = below(100);
  if (kind < 5) {
    QString source = any_of(sources_);
    app_.workspace().open(source.toStdString());
    return source;
  }
  if (kind < 7) {
    app_.services().jobs.cancel_all();
    return "cancel";
  }
  if (kind < 8) {
    app_.window().resize(1100 + below(500), 700 + below(300));
    return "resize";
  }
  if (kind < 18) {
    const std::string view = any_of(app_.view_commands());
    app_.pages().show_view(view);
    return QString::fromStdString(view);
  }
  return kind < 26 ? use_menu() : use_control(kind < 45 ? app_.window() : *app_.pages().currentWidget());
}

void RandomUser::close_dialogs() {
  while (QWidget* popup = QApplication::activePopupWidget()) popup->close();
  while (auto* dialog = qobject_cast<QDialog*>(QApplication::activeModalWidget())) dialog->reject();
}

QPoint RandomUser::point_in(const QWidget& widget) {
  return {below(widget.width() + 1), below(widget.height() + 1)};
}

QString RandomUser::answer(QDialog& dialog) {
  const QString title = dialog.windowTitle();
  if (title == "Export report" && below(4) > 0) return use_control(dialog);
  if (auto* box = qobject_cast<QMessageBox*>(&dialog)) {
    any_of(box->buttons())->click();
    return "answer " + title;
  }
  QString path = any_of(sources_);
  if (auto* files = qobject_cast<QFileDialog*>(&dialog); files != nullptr && below(4) > 0) {
    if (files->acceptMode() == QFileDialog::AcceptSave || title.startsWith("Choose an empty"))
      path = folder_ + "/saved-" + QString::number(below(3)) + '.' + files->defaultSuffix();
    files->reject();
    Q_EMIT files->fileSelected(path);
  } else if (auto* input = qobject_cast<QInputDialog*>(&dialog)) {
    input->setTextValue(path);
    input->accept();
  } else {
    dialog.reject();
  }
  return title + ' ' + path;
}

QString RandomUser::use_menu() {
  QList<QAction*> actions = app_.window().findChildren<QAction*>();
  actions.removeIf([](const QAction* action) {
    // Restyling every widget takes as long as a hundred other actions.
    return action->menu() != nullptr || action->text().isEmpty() || action->text() == "&Quit" ||
           action->text() == "&Dark theme" || !action->isEnabled() || !action->isVisible();
  });
  QAction* action = any_of(actions);
  QString text = action->text();
  action->trigger();
  return text;
}

void RandomUser::gesture(QWidget& plot) {
  const QPoint at = point_in(plot);
  const int kind = below(4);
  if (kind == 0) {
    QWheelEvent wheel(at, plot.mapToGlobal(at), {}, {0, 120 * (below(30) - 5)}, Qt::NoButton, {},
                      Qt::NoScrollPhase, false);
    QApplication::sendEvent(&plot, &wheel);
  } else if (kind == 1) {
    QTest::keyClick(
        &plot, any_of(QList{Qt::Key_Escape, Qt::Key_Plus, Qt::Key_Left, Qt::Key_Up, Qt::Key_1, Qt::Key_2}));
  } else {
    QTest::mousePress(&plot, Qt::LeftButton, below(4) == 0 ? Qt::ShiftModifier : Qt::NoModifier, at);
    const QPoint end = kind == 2 ? at : point_in(plot);
    QMouseEvent move(QEvent::MouseMove, end, plot.mapToGlobal(end), Qt::NoButton, Qt::LeftButton, {});
    QApplication::sendEvent(&plot, &move);
    QTest::mouseRelease(&plot, Qt::LeftButton, {}, end);
  }
}

QString RandomUser::use_control(QWidget& scope) {
  QList<QWidget*> controls = scope.findChildren<QWidget*>();
  controls.removeIf([](const QWidget* widget) { return !is_control(*widget); });
  if (controls.isEmpty()) return "nothing";
  QWidget* control = any_of(controls);
  QString what =
      control->metaObject()->className() + (' ' + control->objectName() + ' ' + control->accessibleName());
  const QStringList typed = {"", "", "2", "3", "4", "8", "0,5", "0", "-1", "1e-30", "1e30", "x", "40kB"};

  if (auto* button = qobject_cast<QAbstractButton*>(control)) {
    what += button->text();
    const auto* push = qobject_cast<QPushButton*>(button);
    if (push == nullptr || push->menu() == nullptr) button->click();
  } else if (auto* field = qobject_cast<QLineEdit*>(control)) {
    const QString text = any_of(sets_amount_of_work(*field) ? QStringList{"1", "2", "3", "x"} : typed);
    field->setText(text);
    what += text;
  } else if (sets_amount_of_work(*control)) {
    return "nothing";
  } else if (auto* lines = qobject_cast<QPlainTextEdit*>(control)) {
    lines->setPlainText(any_of(QStringList{"", "", "", "*", "*.1.*", "*mlp*=nf4", "*=1", "=", "*weight"}));
  } else if (auto* tabs = qobject_cast<QTabBar*>(control); tabs != nullptr && tabs->count() > 0) {
    QTest::mouseClick(tabs, Qt::LeftButton, {}, tabs->tabRect(below(tabs->count())).center());
  } else if (auto* view = qobject_cast<QAbstractItemView*>(control)) {
    QTest::mouseClick(view->viewport(), Qt::LeftButton, {}, point_in(*view->viewport()));
  } else if (qobject_cast<ui::Plot*>(control) != nullptr) {
    gesture(*control);
  } else {
    QTest::keyClick(control, any_of(QList{Qt::Key_Up, Qt::Key_Down, Qt::Key_Down, Qt::Key_Home}));
  }
  return what;
}

}  // namespace quantscope::test
