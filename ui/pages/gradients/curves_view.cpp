#include "ui/pages/gradients/curves_view.h"

#include <QCheckBox>
#include <QTabBar>

#include "engine/analyses/gradients/ste_figures.h"
#include "engine/analyses/tensor/tensor_figures.h"
#include "engine/quantize/finite_values.h"
#include "ui/charts/chart_group.h"
#include "ui/state/engine_call.h"
#include "ui/widgets/number_control.h"

namespace quantscope::ui {

CurvesView::CurvesView(Services& services, const EstimatorChoice& choice)
    : View("curves", CurveOptions::kCommand),
      services_(services),
      slot_(services.jobs),
      charts_(new ChartGroup(services.exporter,
                             {{"curves-forward", "Forward"},
                              {"curves-gradient-for-x", "Gradient for x"},
                              {"curves-gradient-for-the-step", "Gradient for the step"}},
                             1)),
      table_(new TablePanel(services, make_label("Over the visible range", "title"), "Curve table")) {
  bound().describe(options_.fields());
  choice.bind(bound(), options_);
  step_ = add_live_number(options_.settings.step);
  step_->setToolTip(step_->toolTip() +
                    ". While a tensor's histogram is shown, the default is that tensor's starting step.");
  add_live_number(options_.upstream);
  sigma_ = add_live_number(options_.settings.sigma);
  smoothed_ = add_switch("smoothed", "Smoothed derivative",
                         "The exact derivative of the staircase under Gaussian noise on x", true);
  numeric_ = add_switch("difference", "Central difference",
                        "Over ±0.0001 steps: zero but for a spike of 5,000 at each jump", false);
  with_tensor_ = add_switch("histogram", "Selected tensor's histogram",
                            "Where the values of the tensor in the list lie", false);
  lay_out();

  connect(charts_, &ChartGroup::view_changed, this, &CurvesView::draw);
  connect(with_tensor_, &QCheckBox::toggled, this, &CurvesView::forget_overlay);
  for (const auto change : {&Workspace::source_changed, &Workspace::tensor_changed})
    connect(&services.workspace, change, this, &CurvesView::forget_overlay);
}

void CurvesView::lay_out() {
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
  bound().add("view", tabs, {"charts", "table"});
  connect(tabs, &QTabBar::currentChanged, this, [this](int index) {
    charts_->hide();
    table_->setVisible(index == 1);
    charts_->setVisible(index == 0);
  });
}

QCheckBox* CurvesView::add_switch(const char* key, const QString& title, const QString& help, bool is_on) {
  QCheckBox* box = settings()->add(new QCheckBox(title));
  box->setToolTip(help);
  box->setChecked(is_on);
  bound().add(key, box);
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
    bound().read_options();
    SteSettings& chosen = options_.settings;
    if (!chosen.step && overlay_.mean_magnitude) chosen.step = chosen.starting_step(*overlay_.mean_magnitude);
    options_.request().check();
    drawn_ = options_;
    step_->show_automatic(options_.request().step());
    sigma_->show_automatic(options_.request().step() / 2);
    draw();
  });
}

void CurvesView::draw() {
  if (!drawn_) return;
  const Interval whole = default_curve_range(drawn_->request());
  const Span zoom = charts_->chart(0).view().x;
  const bool is_zoomed =
      charts_->chart(0).is_zoomed() && zoom.low >= whole.low * 1.04 && zoom.high <= whole.high * 1.04;
  const Interval range = is_zoomed ? Interval{zoom.low, zoom.high} : whole;
  CurveOptions visible = *drawn_;
  visible.from = range.low;
  visible.to = range.high;

  Context context;
  const auto made = std::make_shared<Result>(run_ste_curve(visible, context));
  made->figures = curve_figures(visible.request(), range,
                                {whole, smoothed_->isChecked(), numeric_->isChecked(), overlay_.histogram});
  set_result(made);
  charts_->show_figures(made->figures, is_zoomed);
  table_->show_table(*made);
  announce_result();
  if (with_tensor_->isChecked() && overlay_.asked_for != range) count_overlay(range);
}

void CurvesView::count_overlay(Interval range) {
  const Workspace& workspace = services_.workspace;
  if (!workspace.tensor()) return;
  overlay_.asked_for = range;
  const auto work = [this, range, inputs = workspace.shared_inputs(), tensor = *workspace.tensor(),
                     known = overlay_.mean_magnitude](const JobContext& job) -> Delivery {
    const TensorSource& source = *inputs.open.source;
    const TensorInfo& info = source.catalog().tensors[tensor];
    if (!info.has_values()) throw Error("tensor '" + info.name + "' has no histogram: " + obstacle(info));
    source.check_unchanged(tensor);
    EngineCall call(inputs, job.control);
    Execution& execution = call.start({"cpu"});
    const TensorView view(source, tensor);
    if (!known) {
      // The mean may change the step, and with it the range to count over.
      return [this, mean = magnitudes_of(view, execution).mean()] {
        overlay_ = {mean};
        refresh();
      };
    }
    const Series histogram = histogram_bars(value_histogram(view, range, execution));
    return
        [this, histogram, summary = name_text(info.name) + " · " + call.summary(values_extent(view.size()))] {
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
