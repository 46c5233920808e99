// The pages, and the views within them.
#pragma once

#include <QStackedWidget>

#include "ui/state/services.h"

namespace quantscope::ui {

class Page;
class StartPage;

class PageTabs : public QStackedWidget {
  Q_OBJECT

 public:
  explicit PageTabs(Services& services);

  [[nodiscard]] QStringList names() const;
  [[nodiscard]] Page& page() const;
  [[nodiscard]] StartPage& start() const { return *start_; }
  // For each page, the question under which it is listed. A page's title is its accessible name.
  [[nodiscard]] const QStringList& questions() const { return questions_; }
  // Why some pages are disabled, or an empty string.
  [[nodiscard]] const QString& obstacle() const { return obstacle_; }
  // False for a view that needs the source, while a saved source is missing.
  [[nodiscard]] bool is_offered(const Page& view) const;
  void show_page(const QString& name);

  // Returns every page but Start and Results. A page that has several views is replaced by them.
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
  void tools_changed();
  void offers_changed();
  void report_asked_for();

 private:
  void add_pages(const QString& question, const std::vector<Page*>& pages);
  void follow_source();
  void take_step(const std::string& command);
  [[nodiscard]] int tab_of(const Page& view) const;

  Services& services_;
  StartPage* start_;
  std::vector<Page*> views_;
  std::vector<Page*> source_pages_;  // Those that need the source's weights.
  QStringList questions_;
  QString obstacle_;
};

}  // namespace quantscope::ui
