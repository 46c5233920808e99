// The page that lists the workspace's results. It works without a source.
#pragma once

#include "ui/pages/page.h"
#include "ui/state/services.h"

class QListWidget;
class QPushButton;
class QTabBar;

namespace quantscope::ui {

class ResultsPage : public Page {
  Q_OBJECT

 public:
  explicit ResultsPage(Services& services);
  [[nodiscard]] TablePanel* main_table() const override { return table_; }

 Q_SIGNALS:
  void run_chosen(quantscope::Count id);
  void report_asked_for();

 protected:
  void refresh() override;

 private:
  QWidget* make_list_card();
  QWidget* make_details();
  [[nodiscard]] Count chosen_id() const;
  void show_chosen();
  void show_table();

  ResultBook& book_;
  const Workspace& workspace_;
  QListWidget* list_;
  QLabel* title_;
  QLabel* origin_;
  Banner* caveat_;
  QLabel* notes_;
  QLabel* command_;
  QPushButton* show_;
  QPushButton* keep_;
  QPushButton* remove_;
  QPushButton* put_back_;
  QTabBar* tables_;
  TablePanel* table_;
};

}  // namespace quantscope::ui
