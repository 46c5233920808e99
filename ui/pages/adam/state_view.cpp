#include "ui/pages/adam/state_view.h"

#include <QSplitter>
#include <QTabBar>

#include "ui/charts/chart_group.h"
#include "ui/state/engine_call.h"

namespace quantscope::ui {

StateView::StateView(Services& services, const OptimizerChoice& choice)
    : View("state", StateOptions::kCommand),
      services_(services),
      choice_(choice),
      slot_(services.jobs),
      picture_slot_(services.jobs),
      title_(make_label({}, "title")),
      moments_(new ChartGroup(
          services.exporter,
          {{"adam-state-first-moment", "First moment"}, {"adam-state-second-moment", "Second moment"}}, 2,
          ChartGroup::Axes::apart)),
      rules_(OptimizerChoice::make_rule_button()),
      rows_(make_tabs("Rows of the table", {"Tensors by risk", "Verdicts"})),
      table_(new TablePanel(services, rows_, "State table")) {
  finding()->setProperty("role", "");
  title_->setMinimumWidth(1);
  Card* charts = make_card(title_, moments_->make_menu_button(), moments_);
  charts->header()->insertWidget(1, rules_);
  body()->addWidget(make_splitter(Qt::Vertical, {{charts, 64}, {table_, 36}}), 1);
  add_warning({});
  add_notes();
  table_->colour_rows_by("optimizer", optimizer_colour);

  bound().describe(options_.fields());
  choice.bind(bound(), options_.optimizers);
  add_live_number(options_.epsilon);
  bound().add(field(options_.summary), rows_, {"off", "on"});
  connect(rows_, &QTabBar::currentChanged, this, &StateView::show_rows);
  for (const auto change :
       {&Workspace::source_changed, &Workspace::rules_changed, &Workspace::backend_changed})
    connect(&services.workspace, change, this, &StateView::invalidate);
  connect(&services.workspace, &Workspace::tensor_changed, this, [this] {
    const std::optional<std::size_t> tensor = services_.workspace.tensor();
    if (isVisible() && tensor)
      show_pair([&](const MomentPair& pair) { return pair.m == tensor || pair.v == tensor; });
  });
  connect(table_, &TablePanel::row_activated, this, [this](std::size_t row) {
    const bool is_summary = rows_->currentIndex() == 1;
    const Table& table = result()->table(is_summary ? "adam-state-summary" : "adam-state").table;
    show_pair([name = table.text(row, is_summary ? "riskiest_tensor" : "tensor")](const MomentPair& pair) {
      return pair.name == name;
    });
  });
}

void StateView::clear(const std::string& placeholder) {
  slot_.clear();
  picture_slot_.clear();
  set_result(nullptr);
  title_->clear();
  rules_->hide();
  set_summary({});
  moments_->show_placeholder(placeholder);
  table_->clear();
}

void StateView::refresh() {
  const auto& source = services_.workspace.source();
  if (source && std::ranges::count(source->catalog().tensors, TensorKind::optimizer, &TensorInfo::kind) > 0) {
    clear(" ");
    attempt([this] { start(); });
    return;
  }
  set_failure(std::nullopt);
  clear(
      "This source holds no optimizer state.\nOpen a saved optimizer, a Trainer's checkpoint folder, or a "
      "file with tensors named NAME.exp_avg and NAME.exp_avg_sq.");
}

void StateView::start() {
  const Workspace& workspace = services_.workspace;
  bound().read_options();
  std::erase_if(options_.optimizers, std::mem_fn(&Optimizer::is_baseline));
  if (options_.optimizers.empty()) throw Error("Choose at least one optimizer besides adam32.");
  options_.source = {workspace.source_spec()};
  options_.rules = {workspace.rules().include, workspace.rules().exclude};
  options_.engine = workspace.engine();
  moments_->show_placeholder("Measuring…");
  const auto show = [this](const SharedResult& made, const QString& summary) {
    set_summary(summary);
    set_result(made);
    show_rows();
    choice_.offer_rules(*rules_, made->table("adam-state-summary").table);
    show_moments(made->figures);
    announce_result();
  };
  slot_.run({command_job(workspace, std::bind_front(run_adam_state, options_), show),
             [this](const JobFailure& failure) {
               moments_->show_placeholder(" ");
               set_failure(failure);
             }});
}

void StateView::show_rows() {
  if (!result()) return;
  table_->show_table(*result(), rows_->currentIndex() == 1 ? "adam-state-summary" : "adam-state");
  table_->sort_by("update_error");
}

void StateView::show_moments(const std::vector<Figure>& figures) {
  title_->setText(name_text(figures.front().group));
  moments_->show_figures(figures, false, figures.front().group);
}

void StateView::show_pair(const std::function<bool(const MomentPair&)>& is_wanted) {
  if (!result() || !is_current()) return;
  const Workspace& workspace = services_.workspace;
  attempt([&] {
    const std::vector<MomentPair> pairs = find_moment_pairs(workspace.source()->catalog(), options_.rules);
    const auto pair = std::ranges::find_if(pairs, is_wanted);
    if (pair == pairs.end()) return;
    const auto call = [pair = *pair, options = options_](Context& context) {
      return Result{.figures = state_figures(pair, options, context)};
    };
    picture_slot_.run(
        {command_job(workspace, call,
                     [this](const SharedResult& made, const QString&) { show_moments(made->figures); }),
         [this](const JobFailure& failure) { set_failure(failure); }});
  });
}

}  // namespace quantscope::ui
