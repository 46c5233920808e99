#pragma once

#include "engine/analyses/quality/evaluate_command.h"
#include "engine/analyses/quality/weight_groups.h"
#include "ui/pages/quality/model_run_view.h"
#include "ui/widgets/table_panel.h"

class QComboBox;
class QStackedWidget;
class QTabBar;

namespace quantscope::ui {

class Chart;
class HeatMapView;
class ShadedTextView;
class StackedBarsView;
class TradeOffChart;

// Shows what each candidate does to the model's output, and which layers are to blame.
class QualityView : public ModelRunView {
 public:
  explicit QualityView(Services& services);

  [[nodiscard]] TablePanel* main_table() const override { return table_; }
  void prepare_for_start() override;

 protected:
  Request request() override;
  double seconds() override { return evaluation_seconds(asked(), model()); }
  void draw(bool is_new_run) override;

 private:
  void add_settings();
  void add_formats();
  void add_files();
  void add_choices(const Words& member, const QString& without);
  void add_runtime();
  void list_formats(bool chooses_all);
  void add_activation_format(const std::optional<Format>& member, const QStringList& examples);
  QWidget* make_detail_card();
  EvaluateOptions asked();
  void draw_details();
  void choose_candidate(const std::string& label);
  void open_blamed(GroupBy by, const std::function<bool(const NamedGroup&)>& is_wanted);
  void open_group(const std::string& name);

  EvaluateOptions options_;
  ChoiceButton* formats_;
  Words listed_;  // The workspace's formats, when they were last listed.
  QComboBox* split_ = nullptr;
  TradeOffChart* chart_;
  QTabBar* detail_tabs_;
  QComboBox* candidate_;
  Words candidates_;  // The label of each of its items.
  QStackedWidget* details_;
  QStackedWidget* save_buttons_;
  HeatMapView* map_;
  Chart* layers_;
  StackedBarsView* roles_;
  ShadedTextView* text_;
  StackedBarsView* methods_;
  QTabBar* rows_;
  TablePanel* table_;
};

}  // namespace quantscope::ui
