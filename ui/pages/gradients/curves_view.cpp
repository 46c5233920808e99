#include "ui/pages/gradients/curves_view.h"

#include <QCheckBox>
#include <QTabBar>

#include "engine/checkpoints/selection.h"
#include "engine/core/error.h"
#include "engine/quantize/finite_values.h"
#include "ui/charts/chart_group.h"
#include "ui/state/engine_call.h"
#include "ui/widgets/number_control.h"
#include "ui/widgets/table_panel.h"

namespace quantscope::ui {
namespace {

constexpr Count kTracePoints = 480;

Series traced(const QString& name, std::optional<std::size_t> colour, const Trace& trace) {
  Series series{.name = name, .kind = Series::Kind::jumping_line, .colour = colour};
  series.points.reserve(trace.size());
  for (const auto [x, y] : trace) series.points.emplace_back(x, y);
  return series;
}

Series backdrop_of(const Histogram& histogram) {
  Series bars{.name = "Tensor's values",
              .kind = Series::Kind::backdrop,
              .bar_width = histogram.edge(1) - histogram.edge(0)};
  for (std::size_t bin = 0; bin < histogram.counts.size(); ++bin)
    bars.points.emplace_back(histogram.edge(bin) + bars.bar_width / 2,
                             static_cast<double>(histogram.counts[bin]));
  return bars;
}

}  // namespace

CurvesView::CurvesView(Services& services, const EstimatorChoice& choice)
    : View("curves", "ste curve"),
      services_(services),
      choice_(choice),
      slot_(services.jobs),
      step_(settings()->add(
          make_step_control("Step", "1, or the tensor's starting step while its histogram is shown"))),
      upstream_(settings()->add(
          new NumberControl("Upstream", "The upstream gradient g", "1", NumberControl::Slide{-2, 2}))),
      sigma_(settings()->add(make_sigma_control())),
      smoothed_(add_switch("Smoothed derivative",
                           "The exact derivative of the staircase under Gaussian noise on x", true)),
      numeric_(add_switch("Central difference",
                          "Over ±0.0001 steps: zero but for a spike of 5,000 at each jump", false)),
      with_tensor_(
          add_switch("Selected tensor's histogram", "Where the values of the tensor in the list lie", false)),
      charts_(new ChartGroup(services.exporter, {"Forward", "Gradient for x", "Gradient for the step"}, 1)),
      table_(new TablePanel(services, make_label("Over the visible range", "title"), "Curve table")) {
  QTabBar* tabs = make_tabs("Charts or table", {"Charts", "Table"});
  auto* card = new Card;
  card->header()->addWidget(tabs, 1);
  card->header()->addWidget(make_label("●  the value at a jump     ○  only its limit", "fine"));
  card->header()->addWidget(charts_->make_menu_button());
  card->body()->addWidget(charts_);
  card->body()->addWidget(table_);
  table_->setProperty("role", "");
  table_->layout()->setContentsMargins(0, 0, 0, 0);
  table_->hide();
  body()->addWidget(card, 1);
  // A sentence that grew by a line would move the charts under the pointer.
  finding()->setMinimumHeight(2 * finding()->fontMetrics().lineSpacing() + 6);
  finding()->setAlignment(Qt::AlignTop);

  choice.bind(bound());
  bound().add("--scale", step_);
  bound().add("--upstream", upstream_);
  bound().add("--sigma", sigma_);
  bound().add("smoothed", smoothed_);
  bound().add("difference", numeric_);
  bound().add("histogram", with_tensor_);
  bound().add("view", tabs, {"charts", "table"}).reported();

  connect(tabs, &QTabBar::currentChanged, this, [this](int index) {
    charts_->hide();
    table_->setVisible(index == 1);
    charts_->setVisible(index == 0);
  });
  for (NumberControl* control : {step_, upstream_, sigma_})
    connect(control, &NumberControl::edited, this, &CurvesView::invalidate);
  connect(charts_, &ChartGroup::view_changed, this, &CurvesView::draw);
  connect(with_tensor_, &QCheckBox::toggled, this, &CurvesView::forget_overlay);
  for (const auto change : {&Workspace::source_changed, &Workspace::tensor_changed})
    connect(&services.workspace, change, this, &CurvesView::forget_overlay);
}

QCheckBox* CurvesView::add_switch(const QString& title, const QString& help, bool is_on) {
  QCheckBox* box = settings()->add(new QCheckBox(title));
  box->setToolTip(help);
  box->setChecked(is_on);
  connect(box, &QCheckBox::toggled, this, &CurvesView::invalidate);
  return box;
}

void CurvesView::forget_overlay() {
  slot_.clear();
  overlay_ = {};
  set_summary({});
  invalidate();
}

void CurvesView::refresh() {
  attempt([this] {
    CurveOptions options{choice_.estimators(), choice_.settings(step_, sigma_), upstream_->value()};
    if (!options.settings.step && overlay_.mean_magnitude)
      options.settings.step = options.settings.starting_step(*overlay_.mean_magnitude);
    options.check();
    options_ = options;
    step_->show_automatic(options.step());
    sigma_->show_automatic(options.step() / 2);
    finding()->setText(qt_text(curve_finding(options)));
    charts_->set_caption(
        QString("%1 bits · s = %2 · g = %3 · δ = %4 · σ = %5 · ● the value at a jump, ○ only its limit")
            .arg(options.settings.bits)
            .arg(options.step())
            .arg(options.upstream)
            .arg(options.settings.delta)
            .arg(options.settings.sigma.value_or(options.step() / 2)),
        "curves");
    draw();
  });
}

Interval CurvesView::visible_range() const {
  const Interval whole = default_curve_range(*options_);
  const Span zoom = charts_->chart(0).view().x;
  const bool is_within = zoom.low >= whole.low * 1.04 && zoom.high <= whole.high * 1.04;
  return charts_->chart(0).is_zoomed() && is_within ? Interval{zoom.low, zoom.high} : whole;
}

void CurvesView::draw() {
  if (!options_) return;
  const Interval whole = default_curve_range(*options_);
  const Interval range = visible_range();
  const CurveTraces traces = trace_curves(*options_, range, kTracePoints);
  std::vector<ChartData> charts;
  for (const char* title : {"Forward", "Gradient, x", "Gradient, s"}) {
    charts.push_back({.x = {"x"}, .y = {title}, .x_range = Span{whole.low, whole.high}});
  }
  for (std::size_t i = 0; i < traces.estimators.size(); ++i) {
    const QString name = qt_text(options_->estimators[i]->name);
    const std::size_t colour = place_in_registry(*options_->estimators[i]);
    charts[0].series.push_back(traced(name, colour, traces.estimators[i].forward));
    charts[1].series.push_back(traced(name, colour, traces.estimators[i].input_gradient));
    charts[2].series.push_back(traced(name, colour, traces.estimators[i].step_gradient));
  }
  if (smoothed_->isChecked()) {
    Series& smoothed = charts[1].series.emplace_back(traced("Smoothed", std::nullopt, traces.smoothed));
    smoothed.is_reference = true;
    smoothed.may_overshoot = options_->settings.smoothing(options_->step()).sharpness > 8;
  }
  if (numeric_->isChecked()) {
    Series& spikes =
        charts[1].series.emplace_back(traced("Central difference", std::nullopt, traces.numeric));
    spikes.is_reference = spikes.dashed = spikes.may_overshoot = true;
  }
  for (ChartData& chart : charts) {
    if (overlay_.histogram) chart.series.push_back(backdrop_of(*overlay_.histogram));
  }
  charts_->show_data(std::move(charts), range != whole);
  show_table();
  if (with_tensor_->isChecked() && overlay_.asked_for != range) count_overlay(range);
}

void CurvesView::show_table() {
  const Interval range = visible_range();
  CommandArguments command = ste_arguments({"curve"}, options_->estimators, options_->settings);
  add_number(command, "--upstream", options_->upstream, 1);
  add_number(command, "--from", range.low);
  add_number(command, "--to", range.high);
  table_->show_table({curve_table(*options_, even_points(range, kDefaultCurvePoints)), "curves", command});
}

void CurvesView::count_overlay(Interval range) {
  const Workspace& workspace = services_.workspace;
  if (!workspace.tensor()) return;
  overlay_.asked_for = range;
  const auto work = [this, range, source = workspace.source(), tensor = *workspace.tensor(),
                     known = overlay_.mean_magnitude](const JobContext& job) -> Delivery {
    const TensorInfo& info = source->catalog().tensors[tensor];
    if (!info.has_values()) throw Error("tensor '" + info.name + "' has no histogram: " + obstacle(info));
    source->check_unchanged(tensor);
    EngineCall call("cpu", {}, job.control);
    const TensorView view(*source, tensor);
    if (!known) {
      // That may change the step, and with it the range to count over.
      return [this, mean = magnitudes_of(view, call.execution()).mean()] {
        overlay_ = {mean};
        refresh();
      };
    }
    const Histogram histogram = value_histogram(view, range, call.execution());
    return [this, histogram, summary = name_text(info.name) + " · " + call.summary(view.size())] {
      overlay_.histogram = histogram;
      set_summary(summary);
      draw();
    };
  };
  slot_.run({work, [this](const JobFailure& failure) {
               overlay_.asked_for.reset();
               set_failure(failure);
             }});
}

}  // namespace quantscope::ui
