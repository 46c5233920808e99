#pragma once

#include <QMainWindow>

#include "ui/state/services.h"

class QLabel;
class QPushButton;
class QTabWidget;

namespace quantscope::ui {

class Banner;
class FormatBar;
class OpenMenu;
class Page;
class SourceDock;

// Wires the pages to the controls around them.
class MainWindow : public QMainWindow {
  Q_OBJECT

 public:
  explicit MainWindow(Services& services);

  [[nodiscard]] QStringList page_names() const;
  void show_page(const QString& name);
  [[nodiscard]] Page& page() const;
  // True when nothing is being computed for the page, or about to be.
  [[nodiscard]] bool is_settled() const;
  // Of the window or its page, or nothing.
  [[nodiscard]] QString error() const;
  // For a run that must leave the user's recent list as it is.
  void stop_remembering();

 protected:
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

 private:
  void add_pages();
  void add_page(Page* page, const QString& title);
  void add_tool_bar();
  void add_menus();
  void add_status_bar();
  void show_error(const QString& message);
  void show_summary();
  void show_source();
  void show_rule_count();

  Services& services_;
  OpenMenu* open_menu_;
  QMenu* compare_menu_;
  QMenu* importance_menu_;
  FormatBar* formats_;
  QPushButton* generate_;
  QPushButton* rules_;
  SourceDock* dock_;
  Banner* error_;
  QTabWidget* pages_;
  QLabel* summary_;
  std::string refused_text_;
};

}  // namespace quantscope::ui
