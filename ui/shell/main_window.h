#pragma once

#include <QMainWindow>

#include "ui/pages/page.h"
#include "ui/shell/document.h"
#include "ui/state/services.h"

class QLabel;
class QPushButton;

namespace quantscope::ui {

class Banner;
class OpenMenu;
class SourceDock;
class ToolBar;

// Wires the pages to the controls around them.
class MainWindow : public QMainWindow {
  Q_OBJECT

 public:
  explicit MainWindow(Services& services);

  [[nodiscard]] QStringList page_names() const { return pages_->names(); }
  void show_page(const QString& name) { pages_->show_page(name); }
  [[nodiscard]] Page& page() const { return pages_->page(); }
  [[nodiscard]] bool is_settled() const { return pages_->is_settled(); }
  [[nodiscard]] Document& document() const { return *document_; }
  [[nodiscard]] PageTabs& pages() const { return *pages_; }
  [[nodiscard]] QMenu& unsaved_work_menu() const;
  void show_notice(const QString& message, QAction* offer = nullptr);
  // Returns the error that the window or its page shows, or an empty string.
  [[nodiscard]] QString error() const;
  // Keeps opened sources out of the user's recent list, as a screenshot must.
  void stop_remembering();

 protected:
  void closeEvent(QCloseEvent* event) override;
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

 private:
  void lay_out();
  void follow_document();
  void export_report();
  void show_tools();
  // Goes to a page that has this tool, unless the present one does.
  void reveal(Tool tool);
  void add_menus();
  void add_status_bar();
  void show_error(const QString& message);
  // Adds a button to the error that is shown.
  void offer_remedy(const QString& text, const std::function<void()>& remedy);
  void offer_download(LinkRole role, const std::string& spec);
  void show_summary();
  void show_title();
  void show_source();

  Services& services_;
  OpenMenu* open_menu_;
  QMenu* compare_menu_;
  QMenu* importance_menu_;
  ToolBar* tools_;
  SourceDock* dock_;
  Banner* error_;
  QPushButton* remedy_;
  Banner* notice_;
  QPushButton* offer_;
  PageTabs* pages_;
  Document* document_;
  QLabel* summary_;
  JobSlot downloading_;
  bool may_close_ = false;
};

}  // namespace quantscope::ui
