#include "ui/pages/formats/formats_page.h"

#include <QCheckBox>
#include <QComboBox>
#include <QSplitter>
#include <QTabBar>

#include "engine/formats/registry.h"
#include "ui/charts/chart.h"
#include "ui/pages/formats/formats_figures.h"
#include "ui/pages/tensor/tensor_figures.h"
#include "ui/state/engine_call.h"
#include "ui/state/grid_job.h"
#include "ui/widgets/table_panel.h"

namespace quantscope::ui {

FormatsPage::FormatsPage(Services& services)
    : Page("formats", "survey"),
      services_(services),
      surveying_(services.jobs),
      levelling_(services.jobs),
      scope_(new QComboBox),
      common_(new QCheckBox("Only tensors that all hold")),
      weighted_(new QCheckBox("Weighted")),
      widths_(make_tabs("Bits per code", {"Up to 8 bits", "4 bits", "All"})),
      chart_(new TradeOffChart(services.exporter, "Formats chart")),
      sizes_(new StackedBars(services.exporter, "Size chart")),
      levels_title_(make_label("Levels", "title")),
      levels_(new Chart(services.exporter, "Levels chart")),
      table_(new TablePanel(services, make_label("Click one to add it", "title"), "Formats table")),
      notes_(make_paragraph("fine")) {
  lay_out();
  bind_scope(bound(), scope_);
  bound().add("--common", common_);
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
  common_->setToolTip(
      "Leaves out, for every format, the tensors whose rows some format's blocks do not divide");
  levels_title_->setMinimumWidth(1);
  notes_->setObjectName("notes");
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
                    {{make_splitter(Qt::Vertical, {{main, 73}, {table_, 27}}), 69}, {details, 31}}),
      1);
  body()->addWidget(notes_);
}

void FormatsPage::survey_selected_tensor() {
  scope_->setCurrentIndex(1);
}

void FormatsPage::retry() {
  surveying_.clear();
  levelling_.clear();
  surveyed_.clear();
  levelled_.clear();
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
  GridOptions options{.formats = parse_formats(surveyed_format_specs()),
                      .rules = workspace.rules(),
                      .importance = workspace.importance()};
  CommandArguments command = {"survey", workspace.source_spec()};
  QString caption = source_title(workspace.source_spec());
  for (const Format& format : workspace.own_formats()) {
    if (std::ranges::count(options.formats, format.canonical, &Format::canonical) > 0) continue;
    options.formats.push_back(format);
    add_option(command, "--also", format.spec);
  }
  if (scope_->currentIndex() == 1) options.tensor = workspace.tensor().value_or(0);
  if (options.tensor >= workspace.source()->catalog().tensors.size()) options.tensor.reset();
  if (options.tensor) {
    const std::string& name = workspace.source()->catalog().tensors[*options.tensor].name;
    add_option(command, "--tensor", name);
    caption += " · " + name_text(name);
  }
  if (options.tensor) options.rules = {.axes = options.rules.axes, .use_presets = options.rules.use_presets};
  add_selection_options(command, options.rules);
  add_axis_options(command, options.rules);
  add_importance_option(command, workspace);
  add_backend_option(command, workspace);
  if (std::exchange(surveyed_, command) == command) return;
  set_failure(std::nullopt);
  const auto work =
      grid_job(services_, options, [=, this](const ErrorGrid& grid, const QString& summary) -> Delivery {
        return [this, stage = std::make_shared<const Stage>(
                          Stage{survey_of(grid, false), survey_of(grid, true), command, caption, summary})] {
          if (stage_ && stage_->caption != stage->caption) chart_->reset_view();
          stage_ = stage;
          show_stage();
        };
      });
  surveying_.run({work, [this](const JobFailure& failure) { set_failure(failure); }});
}

void FormatsPage::start_levels() {
  const Workspace& workspace = services_.workspace;
  const std::optional<std::size_t> tensor = workspace.tensor();
  if (!tensor) return levels_->show_data({.placeholder = "Select a tensor."});
  const TensorInfo& info = workspace.source()->catalog().tensors[*tensor];
  if (const CommandArguments command = inspect_arguments(workspace, info);
      std::exchange(levelled_, command) == command)
    return;
  const Format format = workspace.compared_spec().empty() ? workspace.formats()[workspace.current_format()]
                                                          : workspace.own_formats().front();
  levels_title_->setText(
      levels_title_->fontMetrics().elidedText(name_text(info.name), Qt::ElideLeft, width() / 6));
  levels_->set_caption(name_text(info.name) + " · " + qt_text(format.spec), "levels");
  const auto work = [=, this, source = workspace.source(), rules = workspace.rules(),
                     backend = workspace.backend(),
                     colour = family_colour(format.family)](const JobContext& job) -> Delivery {
    EngineCall call(backend, {0, {format}}, job.control);
    const InspectedTensor inspected(source, *tensor, rules, format);
    return [this, chart = levels_chart(histogram_around_levels(inspected, call.execution()), format,
                                       colour)] { levels_->show_data(chart); };
  };
  levelling_.run(
      {work, [this](const JobFailure& failure) { levels_->show_data({.placeholder = failure.message}); }});
}

const Survey& FormatsPage::survey() const {
  return common_->isChecked() ? stage_->common : stage_->all;
}

void FormatsPage::show_stage() {
  if (!stage_) {
    finding()->setText("Measuring…");
    chart_->show_data({});
    sizes_->show_data({});
    return table_->show_table({});
  }
  constexpr std::array<Range, 3> kWidths = {{{1, 9}, {4, 5}, {1, 17}}};
  const Survey& shown = survey();
  const bool is_outdated = stage_->command != surveyed_;
  const bool is_preview = std::ranges::any_of(shown.points, &SurveyPoint::is_preview);
  finding()->setText(
      (is_outdated         ? "Measuring again. Before the change: "
       : shown.awaited > 0 ? (is_preview ? "Preview of the faster formats: " : "Of the faster formats: ")
       : is_preview        ? "Preview, from a sample of rows: "
                           : "") +
      qt_text(
          trim(remedy_statement(shown, services_.workspace.formats()[services_.workspace.current_format()]) +
               ' ' + survey_finding(shown))));
  QStringList notes = {shown.source->catalog().synthetic ? "Synthetic data." : "", kProxyCaveat};
  for (const std::string& note : texts_of(shown.notes)) notes.append(name_text(note));
  notes_->setText(notes.join(' ').trimmed());
  chart_->set_caption(stage_->caption + (is_preview ? " · preview" : ""), "formats");
  chart_->show_data(survey_chart(shown, kWidths[static_cast<std::size_t>(widths_->currentIndex())],
                                 shown.has_importance && weighted_->isChecked(), services_.workspace),
                    true);
  sizes_->set_caption(stage_->caption, "sizes");
  sizes_->show_data(size_bars(shown, services_.workspace));
  CommandArguments command = stage_->command;
  if (common_->isChecked()) command.emplace_back("--common");
  table_->show_table({.table = survey_table(shown),
                      .file_stem = "formats",
                      .command = command,
                      .is_partial = is_outdated || !shown.is_final()});
  set_summary(stage_->summary);
}

void FormatsPage::choose(std::size_t point) {
  if (stage_ && point < survey().points.size()) services_.workspace.add_format(survey().points[point].format);
}

}  // namespace quantscope::ui
