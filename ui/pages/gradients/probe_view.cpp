#include "ui/pages/gradients/probe_view.h"

#include <QComboBox>
#include <QSplitter>
#include <QTabBar>

#include "engine/analyses/columns.h"
#include "ui/charts/chart.h"
#include "ui/state/engine_call.h"
#include "ui/widgets/file_dialogs.h"

namespace quantscope::ui {
namespace {

enum UpstreamChoice : std::uint8_t { kOnes, kRandom, kAskForFile, kFile };

// The figures are named after these columns.
const Words kProbeMetrics = {"dead_share", "clipped_share", "grad_norm_ratio", "cosine_to_smoothed",
                             "grad_scale"};

}  // namespace

ProbeView::ProbeView(Services& services, const EstimatorChoice& choice)
    : View("probe", ProbeOptions::kCommand),
      services_(services),
      slot_(services.jobs),
      scope_(settings()->add_choice("Tensors", "What is probed", {"Whole model", "Selected tensor"})),
      metrics_(make_tabs("Metric of the chart")),
      chart_(new Chart(services.exporter, "Probe chart")),
      rows_(make_tabs("Rows of the table", {"Totals", "Each tensor"})),
      table_(new TablePanel(services, rows_, "Probe table")) {
  for (const std::string& metric : kProbeMetrics)
    metrics_->setTabToolTip(metrics_->addTab(qt_text(column(metric).title)), qt_text(column(metric).help));
  rows_->setCurrentIndex(1);
  table_->colour_rows_by("estimator",
                         [this](const std::string& name) { return estimator_colour(result(), name); });
  body()->addWidget(
      make_splitter(Qt::Vertical,
                    {{make_card(metrics_, chart_->make_menu_button(), chart_), 58}, {table_, 42}}),
      1);
  add_warning({});
  add_notes();

  bound().describe(options_.fields());
  choice.bind(bound(), options_);
  bind_scope(bound(), scope_, field(options_.tensor));
  add_live_number(options_.settings.step);
  add_live_number(options_.settings.sigma);
  add_upstream_choice();
  bound().add("chart", metrics_, kProbeMetrics);
  bound().add(field(options_.summary), rows_, {"on", "off"});

  Workspace* workspace = &services.workspace;
  for (const auto change :
       {&Workspace::source_changed, &Workspace::rules_changed, &Workspace::backend_changed})
    connect(workspace, change, this, &ProbeView::invalidate);
  connect(workspace, &Workspace::tensor_changed, this, [this] {
    if (scope_->currentIndex() == 1) invalidate();
  });
  connect(scope_, &QComboBox::currentIndexChanged, this, &ProbeView::invalidate);
  for (QTabBar* tabs : {metrics_, rows_})
    connect(tabs, &QTabBar::currentChanged, this, [this] { show_result(result()); });
  connect(chart_, &Chart::point_clicked, this, [this, workspace](std::size_t, double x) {
    const std::vector<std::size_t>& tensors = chart_->data().tensors;
    if (!tensors.empty() && probed_ == workspace->source())
      workspace->select_tensor(tensors[static_cast<std::size_t>(x)]);
  });
}

void ProbeView::add_upstream_choice() {
  const OptionField& upstream = field(options_.upstream);
  upstream_ =
      settings()->add_choice(title_of(upstream), tooltip_of(upstream), {"Ones", "Random", "From a file…"});
  bound().add(
      upstream, [this] { return Words{upstream_->currentIndex() == kRandom ? "random" : "ones"}; },
      [this](const Words& values) {
        upstream_->setCurrentIndex(values == Words{"1"} ? kOnes : place_of(values, {"ones", "random"}));
      });
  bound().add(
      field(options_.upstream_file),
      [this] { return upstream_->currentIndex() == kFile ? Words{upstream_file_} : Words(); },
      [this](const Words& paths) {
        last_of(paths).empty() ? upstream_->setCurrentIndex(kOnes) : use_upstream_file(paths.back());
      });
  connect(upstream_, &QComboBox::currentIndexChanged, this, &ProbeView::choose_upstream);
}

void ProbeView::use_upstream_file(const std::string& path) {
  if (upstream_file_.empty()) upstream_->addItem({});
  upstream_file_ = path;
  upstream_->setItemText(kFile, source_title(path));
  upstream_->setCurrentIndex(kFile);
  invalidate();
}

void ProbeView::choose_upstream(int index) {
  if (index != kAskForFile) return invalidate();
  upstream_->setCurrentIndex(upstream_file_.empty() ? kOnes : kFile);
  ask_for_file(this, "The upstream gradients", [this](const std::string& path) { use_upstream_file(path); });
}

void ProbeView::refresh() {
  slot_.clear();
  const Workspace& workspace = services_.workspace;
  const bool has_subject = workspace.source() && (scope_->currentIndex() == 0 || workspace.tensor());
  if (probed_ != workspace.source() || !has_subject) show_result(nullptr);
  if (has_subject) attempt([this] { start(); });
}

void ProbeView::start() {
  const Workspace& workspace = services_.workspace;
  bound().read_options();
  options_.settings.check();
  options_.source = {workspace.source_spec()};
  options_.tensor = scope_->currentIndex() == 1 ? workspace.tensor_name() : std::nullopt;
  options_.rules = options_.tensor ? Rules() : workspace.rules();
  options_.engine = workspace.engine();
  const auto show = [this, source = workspace.source()](const SharedResult& made, const QString& summary) {
    probed_ = source;
    set_summary(summary);
    show_result(made);
  };
  slot_.run({command_job(workspace, std::bind_front(run_ste_probe, options_), show, {250}),
             [this](const JobFailure& failure) {
               show_result(nullptr);
               set_failure(failure);
             }});
}

void ProbeView::show_result(const SharedResult& made) {
  if (!made) {
    set_result(nullptr);
    chart_->show_data({.placeholder = " "});
    return table_->clear();
  }
  const auto arranged = std::make_shared<Result>(*made);
  arranged->lead_with(rows_->currentIndex() == 0 ? "probe-summary" : "probe");
  set_result(arranged);
  chart_->show_figure(arranged->figure(kProbeMetrics[static_cast<std::size_t>(metrics_->currentIndex())]));
  table_->show_table(*arranged);
  announce_result();
}

}  // namespace quantscope::ui
