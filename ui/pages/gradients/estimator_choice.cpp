#include "ui/pages/gradients/estimator_choice.h"

#include "engine/core/error.h"
#include "ui/models/qt_text.h"
#include "ui/widgets/number_control.h"
#include "ui/widgets/pick_list.h"

namespace quantscope::ui {
namespace {

PickList* make_estimator_list() {
  std::vector<PickList::Entry> entries;
  for (const Estimator& estimator : estimator_registry()) {
    entries.push_back({estimator.name,
                       qt_text("For x: " + estimator.input_formula + "\nFor s: " + estimator.step_formula +
                               "\nAs in " + estimator.origin),
                       estimator.name == "lsq-simple" || estimator.name.ends_with("-paper")});
  }
  auto* list = new PickList("Estimators", entries);
  QLabel* symbols = make_paragraph("fine");
  symbols->setText("u = x/s. Its code q is u rounded, within −Qn…Qp. g is the upstream gradient.");
  symbols->setContentsMargins(0, 4, 0, 0);
  list->layout()->addWidget(symbols);
  return list;
}

}  // namespace

EstimatorChoice::EstimatorChoice() : numbers_(new Settings), list_(make_estimator_list()) {
  CurveOptions options;
  Bindings table;
  table.describe(options.fields());
  bits_ = numbers_->add(make_number_control(table.field(options.settings.bits)));
  delta_ = numbers_->add(make_number_control(table.field(options.settings.delta)));
  connect(bits_, &NumberControl::edited, this, &EstimatorChoice::edited);
  connect(delta_, &NumberControl::edited, this, &EstimatorChoice::edited);
  connect(list_, &PickList::edited, this, &EstimatorChoice::edited);
}

QWidget* EstimatorChoice::list() const {
  return list_;
}

void EstimatorChoice::bind(Bindings& bindings, const SteOptions& options, bool has_delta) const {
  bindings.add(bindings.field(options.settings.bits), bits_);
  if (has_delta) bindings.add(bindings.field(options.settings.delta), delta_);
  const auto pick = [this](const Words& names) {
    list_->pick(names.empty() ? names : OptionValue<Estimators>::text(parse_estimators(names)));
  };
  bindings.add(
              bindings.field(options.estimators), [this] { return list_->picked(); }, pick)
      .for_field = [this] {
    if (list_->picked().empty()) throw Error("Choose at least one estimator.");
    return list_->picked();
  };
}

}  // namespace quantscope::ui
