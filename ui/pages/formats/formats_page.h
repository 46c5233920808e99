#pragma once

#include "engine/analyses/formats/survey_command.h"
#include "ui/pages/page.h"
#include "ui/state/services.h"

class QCheckBox;
class QComboBox;
class QTabBar;

namespace quantscope::ui {

class Chart;
class StackedBarsView;
class TradeOffChart;

// Shows which format gives the least error for its size.
class FormatsPage : public Page {
  Q_OBJECT

 public:
  explicit FormatsPage(Services& services);

  [[nodiscard]] TablePanel* main_table() const override { return table_; }
  [[nodiscard]] bool uses_selection() const override { return true; }

  void survey_selected_tensor();
  void prepare_for_start() override;

 protected:
  void refresh() override;
  void retry() override;

 private:
  // One stage of a survey, over all tensors and over those that every format can hold.
  struct Stage {
    Survey all;
    Survey common;
    SurveyOptions options;
    QString summary;
  };

  void lay_out();
  void start_survey();
  void start_levels();
  // Draws the figure, and adds it to the result for reports.
  void show_levels(Figure figure);
  void show_stage();
  void choose(std::size_t point);
  [[nodiscard]] const Survey& survey() const;

  Services& services_;
  SurveyOptions options_;
  JobSlot surveying_;
  JobSlot levelling_;
  // The input that the jobs above were last started with.
  Invocation surveyed_;
  Invocation levelled_;
  Figure levels_figure_;
  std::shared_ptr<const Stage> stage_;
  QComboBox* scope_;
  QCheckBox* common_;
  QCheckBox* weighted_;
  QTabBar* widths_;
  TradeOffChart* chart_;
  StackedBarsView* sizes_;
  QLabel* levels_title_;
  Chart* levels_;
  TablePanel* table_;
};

}  // namespace quantscope::ui
