// Goes through the pages that have results, tab by tab, and writes what they show as a report.
#pragma once

#include <QProgressDialog>
#include <deque>

#include "ui/shell/document.h"
#include "ui/shell/settle_watch.h"
#include "ui/state/report.h"

namespace quantscope::ui {

// It opens itself, and deletes itself when it has put the pages back.
class ReportTour : public QProgressDialog {
  Q_OBJECT

 public:
  ReportTour(Services& services, PageTabs& pages, Document& document, QString folder);

 private:
  using Step = std::function<void()>;

  void take_step();
  void plan();
  void visit(Page& view, const std::optional<SavedResult>& saved);
  void go_through_tabs(Page& view);
  void collect(const Page& view);
  [[nodiscard]] QString notes_of(const SavedResult& result) const;
  void add_saved(const SavedResult& result);
  void end(bool writes);

  Services& services_;
  PageTabs& pages_;
  Document& document_;
  QString folder_;
  std::optional<SavedWorkspace> before_;
  std::deque<Step> steps_;  // each waits until the window has settled
  SettleWatch watch_;
  std::optional<SavedResult> shown_;  // by the last page that was visited
  Report report_;
};

}  // namespace quantscope::ui
