#pragma once

#include <QWidget>

#include "engine/analyses/model/summary.h"
#include "ui/state/workspace.h"

namespace quantscope::ui {

// A card for each format, with its totals over the model. A click makes that format the current one.
class TotalsRow : public QWidget {
  Q_OBJECT

 public:
  explicit TotalsRow(Workspace& workspace);

  void show_totals(const std::vector<Candidate>& candidates, const std::vector<Total>& totals);

 private:
  Workspace& workspace_;
};

}  // namespace quantscope::ui
