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
  // False while a saved source is missing, for those that show nothing else.
  [[nodiscard]] bool is_offered(const Page& view) const;
  void show_page(const QString& name);

  // Every page but Results or, where a page has several views, those.
  [[nodiscard]] const std::vector<Page*>& views() const { return views_; }
  // By the words of its command. Null where there is none.
  [[nodiscard]] Page* find_view(const std::string& command) const;
  [[nodiscard]] QString title_of(const std::string& command) const;
  // Results stands in for one that does not exist or is not offered.
  void show_view(const std::string& command);
  // Of a page that does not show the selection itself, goes to Tensor.
  void show_selection();

  // True when nothing is being computed for the page, or about to be.
  [[nodiscard]] bool is_settled() const;

 Q_SIGNALS:
  void summary_changed();
  void report_asked_for();

 private:
  void add_page(Page* page, const QString& title);
  void record_results_of(Page* view);
  [[nodiscard]] int tab_of(const Page& view) const;

  Services& services_;
  std::vector<Page*> views_;
};

}  // namespace quantscope::ui
