#pragma once

#include "engine/analyses/formats/survey.h"
#include "ui/pages/page.h"

class QCheckBox;
class QComboBox;
class QTabBar;

namespace quantscope::ui {

class Chart;
class StackedBars;
class TradeOffChart;

// Which format gives the least error for its size?
class FormatsPage : public Page {
  Q_OBJECT

 public:
  explicit FormatsPage(Services& services);

  [[nodiscard]] TablePanel& main_table() const override { return *table_; }
  [[nodiscard]] bool uses_selection() const override { return true; }

  void survey_selected_tensor();

 protected:
  void refresh() override;
  void retry() override;

 private:
  // One stage of a result, with and without the switch.
  struct Stage {
    Survey all;
    Survey common;
    CommandArguments command;
    QString caption;
    QString summary;
  };

  void lay_out();
  void start_survey();
  void start_levels();
  void show_stage();
  void choose(std::size_t point);
  [[nodiscard]] const Survey& survey() const;

  Services& services_;
  JobSlot surveying_;
  JobSlot levelling_;
  // What those jobs were last given.
  CommandArguments surveyed_;
  CommandArguments levelled_;
  std::shared_ptr<const Stage> stage_;
  QComboBox* scope_;
  QCheckBox* common_;
  QCheckBox* weighted_;
  QTabBar* widths_;
  TradeOffChart* chart_;
  StackedBars* sizes_;
  QLabel* levels_title_;
  Chart* levels_;
  TablePanel* table_;
  QLabel* notes_;
};

}  // namespace quantscope::ui
