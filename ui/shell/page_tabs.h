// The pages, and the views within them.
#pragma once

#include <QTabWidget>

#include "ui/state/services.h"

namespace quantscope::ui {

class Page;

class PageTabs : public QTabWidget {
  Q_OBJECT

 public:
  explicit PageTabs(Services& services);

  [[nodiscard]] QStringList names() const;
  [[nodiscard]] Page& page() const;
  // False for a view that needs the source, while a saved source is missing.
  [[nodiscard]] bool is_offered(const Page& view) const;
  void show_page(const QString& name);

  // Returns every page but Results. A page that has several views is replaced by them.
  [[nodiscard]] const std::vector<Page*>& views() const { return views_; }
  // Returns the view of this command, or null.
  [[nodiscard]] Page* find_view(const std::string& command) const;
  // Shows the view of this command, or the Results page if that view is missing or disabled.
  void show_view(const std::string& command);
  // Switches to the Tensor page, unless the present page shows the selected tensor itself.
  void show_selection();

  // True when nothing is being computed for the page, or about to be.
  [[nodiscard]] bool is_settled() const;

 Q_SIGNALS:
  void summary_changed();
  void report_asked_for();

 private:
  void add_page(Page* page, const QString& title);
  [[nodiscard]] int tab_of(const Page& view) const;

  Services& services_;
  std::vector<Page*> views_;
};

}  // namespace quantscope::ui
