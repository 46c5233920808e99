#include "ui/pages/gradients/probe_view.h"

#include <QSplitter>
#include <QTabBar>

#include "engine/analyses/columns.h"
#include "engine/checkpoints/open_source.h"
#include "ui/charts/chart.h"

#include "ui/state/engine_call.h"
#include "ui/widgets/file_dialogs.h"
#include "ui/widgets/number_control.h"
#include "ui/widgets/table_panel.h"

namespace quantscope::ui {
namespace {

enum UpstreamChoice : std::uint8_t { kOnes, kRandom, kAskForFile, kFile };

struct ProbeMetric {
  const char* column;
  const char* tab;
  const char* axis;
  std::optional<double> ProbeMetrics::* member;
  double factor;
};

constexpr auto kProbeMetrics = std::to_array<ProbeMetric>({
    {"dead_share", "Dead", "Values with no gradient, %", &ProbeMetrics::dead_share, 100},
    {"clipped_share", "Clipped", "Values outside the codes, %", &ProbeMetrics::clipped_share, 100},
    {"grad_norm_ratio", "Norm ratio", "Gradient's norm over the upstream norm", &ProbeMetrics::norm_ratio, 1},
    {"cosine_to_smoothed", "Cosine", "Cosine to the smoothed derivative", &ProbeMetrics::cosine, 1},
    {"grad_scale", "Step gradient", "Gradient for the step", &ProbeMetrics::step_gradient, 1},
});

std::vector<const TensorProbe*> drawn_tensors(const ProbeResult& result) {
  std::vector<const TensorProbe*> drawn;
  for (const TensorProbe& tensor : result.tensors) {
    if (!tensor.kept && tensor.finite > 0) drawn.push_back(&tensor);
  }
  return drawn;
}

// Bars for one tensor, and a dot for each of many.
ChartData probe_chart(const std::shared_ptr<const ProbeResult>& result, const ProbeMetric& metric) {
  const std::vector<const TensorProbe*> tensors = drawn_tensors(*result);
  const bool is_single = tensors.size() == 1;
  ChartData chart{.x = {is_single ? "Estimator" : "Tensor, in the model's order", PlotAxis::Scale::whole},
                  .y = {metric.axis},
                  .y_from_zero = is_single || metric.factor > 1};
  for (std::size_t i = 0; i < result->estimators.size(); ++i) {
    Series series{
        .name = qt_text(result->estimators[i]->name),
        .kind = is_single ? Series::Kind::bars : Series::Kind::dots,
        .colour = place_in_registry(*result->estimators[i]),
        .bar_width = 0.6,
        .dot_size = 1.5 - static_cast<double>(i + 1) / static_cast<double>(result->estimators.size()) * 0.85};
    for (std::size_t at = 0; at < tensors.size(); ++at) {
      const std::optional<double> value = result->metrics(*tensors[at], i).*metric.member;
      if (value) series.points.emplace_back(static_cast<double>(is_single ? i : at), *value * metric.factor);
    }
    if (is_single) chart.x.names.append(series.name);
    chart.series.push_back(std::move(series));
  }
  chart.describe_x = [result, tensors](double x) {
    return name_text(tensors[tensors.size() == 1 ? 0 : static_cast<std::size_t>(x)]->info->name);
  };
  return chart;
}

}  // namespace

ProbeView::ProbeView(Services& services, const EstimatorChoice& choice)
    : View("probe", "ste probe"),
      services_(services),
      choice_(choice),
      slot_(services.jobs),
      scope_(settings()->add_choice("Tensors", "What is probed", {"Whole model", "Selected tensor"})),
      step_(settings()->add(make_step_control("Step", "2·mean|x|/√Qp of each tensor"))),
      sigma_(settings()->add(make_sigma_control())),
      upstream_(settings()->add_choice(
          "Upstream",
          "The upstream gradient. A file has a tensor of the same name and shape for each tensor.",
          {"Ones", "Random", "From a file…"})),
      metrics_(make_tabs("Metric of the chart")),
      chart_(new Chart(services.exporter, "Probe chart")),
      rows_(make_tabs("Rows of the table", {"Totals", "Each tensor"})),
      table_(new TablePanel(services, rows_, "Probe table")) {
  for (const ProbeMetric& metric : kProbeMetrics)
    metrics_->setTabToolTip(metrics_->addTab(metric.tab), qt_text(column(metric.column).help));
  rows_->setCurrentIndex(1);
  table_->colour_rows_by("estimator", estimator_colour);
  body()->addWidget(
      make_splitter(Qt::Vertical,
                    {{make_card(metrics_, chart_->make_menu_button(), chart_), 58}, {table_, 42}}),
      1);

  bind_controls();

  Workspace* workspace = &services.workspace;
  for (const auto change :
       {&Workspace::source_changed, &Workspace::rules_changed, &Workspace::backend_changed})
    connect(workspace, change, this, &ProbeView::invalidate);
  connect(workspace, &Workspace::tensor_changed, this, [this] {
    if (scope_->currentIndex() == 1) invalidate();
  });
  for (NumberControl* control : {step_, sigma_})
    connect(control, &NumberControl::edited, this, &ProbeView::invalidate);
  connect(scope_, &QComboBox::currentIndexChanged, this, &ProbeView::invalidate);
  connect(upstream_, &QComboBox::currentIndexChanged, this, &ProbeView::choose_upstream);
  for (QTabBar* tabs : {metrics_, rows_})
    connect(tabs, &QTabBar::currentChanged, this, &ProbeView::show_result);
  connect(chart_, &Chart::point_clicked, this, [this, workspace](std::size_t, double x) {
    const std::vector<const TensorProbe*> tensors = drawn_tensors(*result_);
    if (tensors.size() > 1 && result_->source == workspace->source())
      workspace->select_tensor(
          workspace->source()->catalog().index_of(tensors[static_cast<std::size_t>(x)]->info->name));
  });
}

void ProbeView::bind_controls() {
  choice_.bind(bound());
  bind_scope(bound(), scope_);
  bound().add("--scale", step_);
  bound().add("--sigma", sigma_);
  bound().add(
      "--upstream", [this] { return Words{upstream_->currentIndex() == kRandom ? "random" : "ones"}; },
      [this](const Words& values) {
        upstream_->setCurrentIndex(values == Words{"1"} ? kOnes : place_of(values, {"ones", "random"}));
      });
  bound().add(
      "--upstream-file",
      [this] { return upstream_->currentIndex() == kFile ? Words{upstream_file_} : Words(); },
      [this](const Words& paths) {
        last_of(paths).empty() ? upstream_->setCurrentIndex(kOnes) : use_upstream_file(paths.back());
      });
  Words columns(kProbeMetrics.size());
  std::ranges::transform(kProbeMetrics, columns.begin(), &ProbeMetric::column);
  bound().add("chart", metrics_, columns).reported();
  bind_summary(bound(), rows_);
}

void ProbeView::use_upstream_file(const std::string& path) {
  if (upstream_file_.empty()) upstream_->addItem({});
  upstream_file_ = path;
  upstream_->setItemText(kFile, source_title(path));
  upstream_->setCurrentIndex(kFile);
  invalidate();
}

void ProbeView::choose_upstream(int index) {
  if (index != kAskForFile) {
    invalidate();
    return;
  }
  upstream_->setCurrentIndex(upstream_file_.empty() ? kOnes : kFile);
  ask_for_file(this, "The upstream gradients",
               [this](const QString& path) { use_upstream_file(path.toStdString()); });
}

void ProbeView::refresh() {
  slot_.clear();
  const Workspace& workspace = services_.workspace;
  if (result_ &&
      (result_->source != workspace.source() || (scope_->currentIndex() == 1 && !workspace.tensor())))
    result_.reset();
  if (workspace.source() && (scope_->currentIndex() == 0 || workspace.tensor())) attempt([this] { start(); });
  if (!result_) show_result();
}

void ProbeView::start() {
  const Workspace& workspace = services_.workspace;
  ProbeOptions options{choice_.estimators(), choice_.settings(step_, sigma_)};
  CommandArguments command =
      ste_arguments({"probe", workspace.source_spec()}, options.estimators, options.settings);
  if (scope_->currentIndex() == 1) {
    options.tensor = workspace.tensor();
    add_option(command, "--tensor", workspace.source()->catalog().tensors[*options.tensor].name);
  } else {
    options.rules = workspace.rules();
    add_selection_options(command, workspace.rules());
  }
  const std::string file = upstream_->currentIndex() == kFile ? upstream_file_ : "";
  if (!file.empty()) add_option(command, "--upstream-file", file);
  if (upstream_->currentIndex() == kRandom) {
    options.upstream = RandomUpstream();
    add_option(command, "--upstream", "random");
  }
  add_backend_option(command, workspace);
  const auto work = [=, this, source = workspace.source(),
                     backend = workspace.backend()](const JobContext& job) mutable {
    if (!file.empty()) options.upstream = open_source(file);
    EngineCall call(backend, {}, job.control);
    const auto delivery = [&](const ProbeResult& so_far) -> Delivery {
      return [this, command, result = std::make_shared<const ProbeResult>(so_far),
              inputs = probe_inputs(*source, options.upstream),
              summary = call.summary(so_far.counted_values())] {
        result_ = result;
        command_ = command;
        inputs_ = inputs;
        set_summary(summary);
        show_result();
      };
    };
    Pacer pacer(250);
    options.on_tensor = [&](const ProbeResult& so_far) {
      if (pacer.is_due()) job.deliver(delivery(so_far));
    };
    return delivery(probe_source(source, options, call.execution()));
  };
  slot_.run({work, [this](const JobFailure& failure) {
               result_.reset();
               show_result();
               set_failure(failure);
             }});
}

void ProbeView::show_result() {
  if (!result_) {
    finding()->clear();
    chart_->show_data({.placeholder = " "});
    table_->show_table({});
    return;
  }
  const ProbeMetric& metric = kProbeMetrics[static_cast<std::size_t>(metrics_->currentIndex())];
  finding()->setText((result_->is_complete ? "" : "So far: ") + qt_text(probe_finding(*result_)));
  chart_->set_caption(
      source_title(result_->source->catalog().label) + QString(" · %1 bits").arg(result_->bits),
      metric.column);
  chart_->show_data(probe_chart(result_, metric));
  const bool is_summary = rows_->currentIndex() == 0;
  TablePanel::Content content{.table = is_summary ? probe_summary_table(*result_) : probe_table(*result_),
                              .file_stem = is_summary ? "probe-summary" : "probe",
                              .command = command_,
                              .inputs = inputs_,
                              .is_partial = !result_->is_complete};
  if (is_summary) content.command.emplace_back("--summary");
  table_->show_table(std::move(content));
}

}  // namespace quantscope::ui
