#pragma once

#include <QTemporaryDir>
#include <stdexcept>

#include "tests/support/checks.h"
#include "tests/support/programs.h"
#include "ui/shell/main_window.h"

class QComboBox;
class QTableView;

namespace quantscope::test {

// A real window with settings of its own, worked by clicks and keys. Whatever it cannot find or do throws.
class WindowDriver {
 public:
  // Opens write_small_gpt2's model unless it is given another source.
  explicit WindowDriver(const QString& source = {});

  ui::MainWindow& window() { return *window_; }
  ui::Services& services() { return services_; }
  ui::PageTabs& pages() { return window_->pages(); }
  ui::Workspace& workspace() { return services_.workspace; }
  [[nodiscard]] QString path(const QString& name) const { return folder_.filePath(name); }

  // A visible widget of the window, its popups or its dialogs, by its object name.
  template <class T>
  T& find(const QString& name = {}) {
    for (T* widget : window_->findChildren<T*>()) {
      if (widget->isVisible() && (name.isEmpty() || widget->objectName() == name)) return *widget;
    }
    throw std::runtime_error("no visible widget is named " + name.toStdString());
  }
  QString text(const QString& label);
  QTableView& table(const QString& name);
  // As displayed, from top to bottom.
  QStringList column(const QString& table, const QString& title);

  // Training, Adam and the benchmark then take a moment.
  void use_short_runs();
  // Of every page and view, as show_view() takes them.
  std::vector<std::string> view_commands();

  void settle();
  // Each of these then settles.
  void show_view(const std::string& command);
  // A workspace, without saving the one that is open.
  void reopen(const QString& file);
  void click(const QString& button);
  void click_tab(const QString& title);
  void click_cell(const QString& table, int row);
  void press(const QKeySequence& shortcut);
  void choose(const QString& combo_box, const QString& item);
  void type(QWidget& field, const QString& text);
  void answer_file_dialog(const QString& path);

  // Of the page's main table.
  QByteArray exported_csv();
  QByteArray csv_of_copied_command();

 private:
  QTemporaryDir folder_;
  ui::Services services_;
  std::unique_ptr<ui::MainWindow> window_;
};

}  // namespace quantscope::test
