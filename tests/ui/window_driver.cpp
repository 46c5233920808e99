#include "tests/ui/window_driver.h"

#include <QAbstractButton>
#include <QClipboard>
#include <QComboBox>
#include <QFileDialog>
#include <QGuiApplication>
#include <QLabel>
#include <QLineEdit>
#include <QSettings>
#include <QTabBar>
#include <QTableView>

#include <QMessageBox>
#include <QStandardPaths>
#include "ui/pages/page.h"
#include "ui/widgets/theme.h"

namespace quantscope::test {
namespace {

void require(bool condition, const QString& failure) {
  if (!condition) throw std::runtime_error(failure.toStdString());
}

}  // namespace

WindowDriver::WindowDriver(const QString& source) {
  QCoreApplication::setOrganizationName("QuantScope");
  QStandardPaths::setTestModeEnabled(true);
  QCoreApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
  QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, path("settings"));
  // As at start-up, unless another window is open.
  const bool is_alone = std::ranges::none_of(QApplication::topLevelWidgets(), &QWidget::isVisible);
  if (is_alone) qApp->setStyleSheet({});
  ui::prepare_theme(false);
  window_ = std::make_unique<ui::MainWindow>(services_);
  if (is_alone) ui::apply_theme(false);
  window_->resize(1280, 720);
  window_->show();
  if (QTest::qWaitForWindowExposed(window_.get()))
    window_->activateWindow();  // there may be no window manager
  require(QTest::qWaitForWindowActive(window_.get()), "the window did not open");
  workspace().open((source.isEmpty() ? write_small_gpt2(path("gpt2")) : source).toStdString());
  settle();
}

void WindowDriver::settle() {
  int quiet = 0;
  require(QTest::qWaitFor([&] { return (quiet = window_->is_settled() ? quiet + 1 : 0) > 2; }, 120'000),
          "the window stayed busy");
}

QString WindowDriver::text(const QString& label) {
  auto& named = find<QWidget>(label);
  const auto* shown = qobject_cast<QLabel*>(&named);
  return (shown != nullptr ? shown : named.findChild<QLabel*>())->text();
}

QTableView& WindowDriver::table(const QString& name) {
  return *find<QWidget>(name).findChild<QTableView*>();
}

QStringList WindowDriver::column(const QString& table, const QString& title) {
  const QAbstractItemModel* model = this->table(table).model();
  QStringList cells;
  for (int column = 0; column < model->columnCount(); ++column) {
    for (int row = 0; model->headerData(column, Qt::Horizontal) == title && row < model->rowCount(); ++row) {
      cells.append(model->index(row, column).data().toString());
    }
  }
  return cells;
}

void WindowDriver::use_short_runs() {
  window_->document().set_pages(
      {{"evaluate", {{"format", {"all"}}, {"by", {"auto"}}, {"context", {"16"}}, {"windows", {"2"}}}},
       {"activations",
        {{"activations", {"int8:block=row", "int8", "fp8-e4m3"}}, {"context", {"16"}}, {"windows", {"2"}}}},
       {"ste train", {{"steps", {"4"}}, {"estimator", {"lsq-paper"}}}},
       {"adam", {{"problem", {"quadratic"}}, {"params", {"500"}}, {"steps", {"4"}}}},
       {"bench", {{"elements", {"1024"}}, {"repeats", {"1"}}, {"threads", {"1"}}}}});
}

std::vector<std::string> WindowDriver::view_commands() {
  std::vector<std::string> commands = {"start", "results"};
  for (const ui::Page* view : pages().views()) commands.push_back(view->command());
  return commands;
}

void WindowDriver::show_view(const std::string& command) {
  pages().show_view(command);
  settle();
}

void WindowDriver::reopen(const QString& file) {
  workspace().open(file.toStdString());
  settle();
  if (const auto* box = qobject_cast<QMessageBox*>(QApplication::activeModalWidget()))
    box->button(QMessageBox::Discard)->click();
  settle();
}

void WindowDriver::click(const QString& button) {
  for (QAbstractButton* candidate : window_->findChildren<QAbstractButton*>()) {
    if (!candidate->isVisible() || candidate->text() != button) continue;
    QTest::mouseClick(candidate, Qt::LeftButton);
    settle();
    return;
  }
  require(false, "no button says " + button);
}

void WindowDriver::click_tab(const QString& title) {
  for (QTabBar* bar : window_->findChildren<QTabBar*>()) {
    const bool has_pages = bar->objectName() == "pages";
    for (int i = 0; (bar->isVisible() || has_pages) && i < bar->count(); ++i) {
      if (bar->tabText(i) != title) continue;
      // A click on its question would first show another page, and start that page's work.
      if (has_pages && !bar->isTabVisible(i)) window_->show_page(title.toLower());
      if (bar->currentIndex() != i) QTest::mouseClick(bar, Qt::LeftButton, {}, bar->tabRect(i).center());
      require(bar->currentIndex() == i, "the tab is out of reach: " + title);
      settle();
      return;
    }
  }
  require(false, "no tab says " + title);
}

void WindowDriver::click_cell(const QString& table, int row) {
  QTableView& view = this->table(table);
  const QModelIndex index = view.model()->index(row, 1);
  view.scrollTo(index);
  QTest::mouseClick(view.viewport(), Qt::LeftButton, {}, view.visualRect(index).center());
  settle();
}

void WindowDriver::press(const QKeySequence& shortcut) {
  window_->activateWindow();
  require(QTest::qWaitForWindowActive(window_.get()), "the window is not active");
  QTest::keySequence(window_.get(), shortcut);
  settle();
}

void WindowDriver::choose(const QString& combo_box, const QString& item) {
  auto& box = find<QComboBox>(combo_box);
  const int wanted = box.findText(item);
  require(wanted >= 0, "there is no choice " + item);
  for (int steps = wanted - box.currentIndex(); steps != 0; steps -= steps > 0 ? 1 : -1) {
    QTest::keyClick(&box, steps > 0 ? Qt::Key_Down : Qt::Key_Up);
  }
  settle();
}

void WindowDriver::type(QWidget& field, const QString& text) {
  QTest::keyClick(&field, Qt::Key_A, Qt::ControlModifier);
  QTest::keyClick(&field, Qt::Key_Delete);
  QTest::keyClicks(&field, text);
  settle();
}

QByteArray WindowDriver::exported_csv() {
  QFile::remove(path("table.csv"));
  press(QKeySequence("Ctrl+Shift+E"));
  answer_file_dialog(path("table.csv"));
  return read_file(path("table.csv"));
}

QByteArray WindowDriver::csv_of_copied_command() {
  press(QKeySequence("Ctrl+Shift+C"));
  const Outcome outcome = run_program("sh", {"-c", QGuiApplication::clipboard()->text() + " --csv -"},
                                      {"PATH=" + QFileInfo(cli_program()).path() + ":/usr/bin:/bin"});
  require(parse_csv(outcome.output).size() > 1, "the command gave no table: " + outcome.errors);
  return outcome.output;
}

void WindowDriver::answer_file_dialog(const QString& path) {
  auto& field = *find<QFileDialog>().findChild<QLineEdit*>("fileNameEdit");
  field.setText(path);
  QTest::keyClick(&field, Qt::Key_Return);
  settle();
}

}  // namespace quantscope::test
