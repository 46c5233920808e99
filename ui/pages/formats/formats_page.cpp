#include "ui/pages/formats/formats_page.h"

#include <QCheckBox>
#include <QComboBox>
#include <QSplitter>
#include <QTabBar>

#include "engine/analyses/formats/survey_figures.h"
#include "engine/formats/registry.h"
#include "ui/charts/chart.h"
#include "ui/charts/stacked_bars_view.h"
#include "ui/charts/trade_off_chart.h"
#include "ui/pages/tensor/tensor_results.h"
#include "ui/state/engine_call.h"
#include "ui/widgets/table_panel.h"

namespace quantscope::ui {

FormatsPage::FormatsPage(Services& services)
    : Page("formats", SurveyOptions::kCommand),
      services_(services),
      surveying_(services.jobs),
      levelling_(services.jobs),
      scope_(new QComboBox),
      common_(new QCheckBox),
      weighted_(new QCheckBox("Weighted")),
      widths_(make_tabs("Bits per code", {"Up to 8 bits", "4 bits", "All"})),
      chart_(new TradeOffChart(services.exporter, "Formats chart")),
      sizes_(new StackedBarsView(services.exporter, "Size chart")),
      levels_title_(make_label("Levels", "title")),
      levels_(new Chart(services.exporter, "Levels chart")),
      table_(new TablePanel(services, make_label("Click one to add it", "title"), "Formats table")) {
  bound().describe(options_.fields());
  lay_out();
  bind_scope(bound(), scope_, field(options_.tensor));
  bound().add(field(options_.common), common_);
  bound().add("weighted", weighted_);
  bound().add("widths", widths_, {"up-to-8", "4", "all"});
  const Workspace* workspace = &services.workspace;
  connect(workspace, &Workspace::source_changed, this, [this] {
    stage_.reset();
    retry();
  });
  for (const auto change :
       {&Workspace::tensor_changed, &Workspace::formats_changed, &Workspace::current_format_changed,
        &Workspace::rules_changed, &Workspace::backend_changed})
    connect(workspace, change, this, &FormatsPage::invalidate);
  connect(workspace, &Workspace::importance_changed, this, [this, workspace] {
    weighted_->setVisible(workspace->importance() != nullptr);
    retry();
  });
  connect(scope_, &QComboBox::currentIndexChanged, this, &FormatsPage::invalidate);
  const auto show_anew = [this] {
    chart_->reset_view();
    show_stage();
  };
  for (QCheckBox* box : {common_, weighted_}) connect(box, &QCheckBox::toggled, this, show_anew);
  connect(widths_, &QTabBar::currentChanged, this, show_anew);
  connect(chart_, &TradeOffChart::point_clicked, this, &FormatsPage::choose);
  connect(table_, &TablePanel::row_activated, this, &FormatsPage::choose);
  table_->colour_rows_by("family", family_colour);
}

void FormatsPage::lay_out() {
  scope_->setObjectName("scope");
  scope_->setAccessibleName("Tensors that are surveyed");
  scope_->addItems({"Whole model", "Selected tensor"});
  common_->setText(title_of(field(options_.common)));
  common_->setToolTip(tooltip_of(field(options_.common)));
  levels_title_->setMinimumWidth(1);
  Card* main = make_card(widths_, chart_->make_menu_button(), chart_);
  main->header()->insertWidget(main->header()->count() - 1, scope_);
  main->header()->insertWidget(main->header()->count() - 1, common_);
  main->header()->insertWidget(main->header()->count() - 1, weighted_);
  weighted_->setToolTip("Charts SQNR weighted by importance, over the tensors that it covers");
  weighted_->hide();
  QSplitter* details = make_splitter(
      Qt::Vertical,
      {{make_card(make_label("Size of your formats", "title"), sizes_->make_menu_button(), sizes_), 48},
       {make_card(levels_title_, levels_->make_menu_button(), levels_), 52}});
  body()->addWidget(
      make_splitter(Qt::Horizontal,
                    {{make_splitter(Qt::Vertical, {{main, 66}, {table_, 34}}), 69}, {details, 31}}),
      1);
  add_notes();
}

void FormatsPage::survey_selected_tensor() {
  scope_->setCurrentIndex(1);
}

void FormatsPage::prepare_for_start() {
  scope_->setCurrentIndex(0);
  widths_->setCurrentIndex(1);
}

void FormatsPage::retry() {
  surveying_.clear();
  levelling_.clear();
  surveyed_ = {};
  levelled_ = {};
  invalidate();
}

void FormatsPage::refresh() {
  if (!services_.workspace.source()) return;
  start_levels();
  start_survey();
  show_stage();
}

void FormatsPage::start_survey() {
  const Workspace& workspace = services_.workspace;
  SurveyOptions asked = options_;
  asked.source = {workspace.source_spec()};
  asked.importance = workspace.importance_spec();
  asked.rules = workspace.rules();
  asked.engine = workspace.engine();
  for (const Format& format : workspace.formats()) {
    if (std::ranges::count(asked.formats, format.canonical, &Format::canonical) == 0)
      asked.also.push_back(format);
  }
  if (const auto& tensors = workspace.source()->catalog().tensors;
      scope_->currentIndex() == 1 && !tensors.empty()) {
    asked.tensor = workspace.tensor_name().value_or(tensors.front().name);
    asked.rules = {.axes = asked.rules.axes, .use_presets = asked.rules.use_presets};
  }
  if (const Invocation command = invocation_of(asked); std::exchange(surveyed_, command) == command) return;

  set_failure(std::nullopt);
  const auto work = [this, asked, inputs = workspace.shared_inputs()](const JobContext& job) {
    EngineCall call(inputs, job.control);
    const auto delivery = [&](const ErrorGrid& grid) -> Delivery {
      return [this, stage = std::make_shared<const Stage>(
                        Stage{survey_of(grid, false), survey_of(grid, true), asked,
                              call.summary(values_extent(grid.quantized_values()))})] {
        if (stage_ && stage_->options.tensor != stage->options.tensor) chart_->reset_view();
        stage_ = stage;
        show_stage();
      };
    };
    return delivery(measure_survey(asked, call, [&](const ErrorGrid& grid) { job.deliver(delivery(grid)); }));
  };
  surveying_.run({work, [this](const JobFailure& failure) {
                    set_failure(failure);
                    show_stage();
                  }});
}

void FormatsPage::start_levels() {
  const Workspace& workspace = services_.workspace;
  if (!workspace.tensor()) {
    levels_figure_ = {};
    return levels_->show_data({.placeholder = "Select a tensor."});
  }
  InspectOptions asked = inspect_options(workspace);
  asked.format = asked.format.value_or(workspace.formats().front());
  asked.compare.reset();
  if (const Invocation command = invocation_of(asked); std::exchange(levelled_, command) == command) return;

  levels_figure_ = {};
  levels_title_->setText(
      levels_title_->fontMetrics().elidedText(name_text(*asked.tensor), Qt::ElideLeft, width() / 6));
  const auto call = [asked](Context& context) { return Result{.figures = {levels_figure(asked, context)}}; };
  levelling_.run(
      {command_job(workspace, call,
                   [this](const SharedResult& made, const QString&) { show_levels(made->figures.front()); }),
       [this](const JobFailure& failure) {
         levels_->show_data({.placeholder = failure.message.toStdString()});
       }});
}

void FormatsPage::show_levels(Figure figure) {
  levels_figure_ = std::move(figure);
  levels_->show_figure(levels_figure_);
  show_stage();
}

const Survey& FormatsPage::survey() const {
  return common_->isChecked() ? stage_->common : stage_->all;
}

void FormatsPage::show_stage() {
  if (!stage_) {
    set_result(nullptr);
    finding()->setText(error().isEmpty() ? "Measuring…" : "");
    chart_->show_data({});
    sizes_->show_data({});
    return table_->clear();
  }
  constexpr std::array<Range, 3> kWidths = {{{1, 9}, {4, 5}, {1, 17}}};
  const Workspace& workspace = services_.workspace;
  const Survey& shown = survey();
  SurveyOptions asked = stage_->options;
  const bool is_outdated = invocation_of(asked) != surveyed_;
  asked.common = common_->isChecked();
  const SurveyView view{kWidths[static_cast<std::size_t>(widths_->currentIndex())],
                        shown.has_importance && weighted_->isChecked(), workspace.shared_inputs().colours,
                        levels_figure_};
  const auto made = std::make_shared<Result>(survey_report(shown, asked, view));

  const bool is_preview = std::ranges::any_of(shown.points, &SurveyPoint::is_preview);
  const std::string remedy = workspace.compared_spec()
                                 ? ""
                                 : remedy_statement(shown, workspace.formats()[workspace.current_format()]);
  made->finding =
      (is_outdated ? (error().isEmpty() ? "Measuring again. Before the change: " : "Before the change: ")
       : shown.awaited > 0 ? (is_preview ? "Preview of the faster formats: " : "Of the faster formats: ")
       : is_preview        ? "Preview, from a sample of rows: "
                           : "") +
      std::string(trim(remedy + ' ' + made->finding));
  made->is_partial = made->is_partial || is_outdated;
  set_result(made);
  chart_->show_figure(made->figure("formats"), true);
  sizes_->show_figure(made->figure("sizes"));
  std::set<std::size_t> other_widths;
  for (std::size_t row = 0; row < shown.points.size(); ++row) {
    if (!view.shows(shown.points[row].format)) other_widths.insert(row);
  }
  table_->hide_rows(std::move(other_widths));
  table_->show_table(*made);
  set_summary(stage_->summary);
  announce_result();
}

void FormatsPage::choose(std::size_t point) {
  if (stage_ && point < survey().points.size()) services_.workspace.add_format(survey().points[point].format);
}

}  // namespace quantscope::ui
