#include "ui/pages/gradients/estimator_choice.h"

#include "engine/core/error.h"
#include "ui/models/qt_text.h"
#include "ui/pages/gradients/formula_editor.h"
#include "ui/widgets/number_control.h"
#include "ui/widgets/pick_list.h"

namespace quantscope::ui {
namespace {

PickList* make_estimator_list() {
  static const std::map<std::string, std::string> kFaults = {
      {"clipped", "It leaves most weights without a gradient."},
      {"lsq-simple", "Its step tends to collapse."}};
  std::vector<PickList::Entry> entries;
  for (const Estimator& estimator : estimator_registry()) {
    const std::string fault = kFaults.contains(estimator.name) ? " " + kFaults.at(estimator.name) : "";
    entries.push_back({estimator.name,
                       qt_text("For x: " + estimator.input.text() +
                               (estimator.learns_step() ? "\nFor s: " + estimator.step.text() : "") +
                               "\nAs in " + estimator.origin + "." + fault),
                       estimator.name.ends_with("-paper"), estimator.colour});
  }
  return new PickList("Estimators", entries);
}

}  // namespace

QComboBox* add_quantizer_box(Settings& settings, const OptionField& field, const QStringList& first) {
  QStringList choices = first;
  for (const std::string& name : kGridNames) choices.append(qt_text(name));
  QComboBox* box = settings.add_choice(
      title_of(field), tooltip_of(field),
      choices + QStringList{"nf4", "mxfp4", "nvfp4", "int4:group=32", "int8:block=row", "q4_0"});
  box->setEditable(true);
  box->setCompleter(nullptr);
  box->setInsertPolicy(QComboBox::NoInsert);
  box->setMaxVisibleItems(16);
  return box;
}

std::size_t estimator_colour(const SharedResult& result, const std::string& name) {
  const std::vector<Series>& all = std::get<XyPlot>(result->figures.front().plot).series;
  const auto own = std::ranges::find(all, name, &Series::name);
  return own != all.end() ? own->colour.value_or(kBaselineColour) : kBaselineColour;
}

EstimatorChoice::EstimatorChoice()
    : numbers_(new Settings), list_(make_estimator_list()), formulas_(new FormulaEditor) {
  CurveOptions options;
  Bindings table;
  table.describe(options.fields());
  quantizer_ = add_quantizer_box(*numbers_, table.field(options.settings.quantizer));
  bits_ = numbers_->add(make_number_control(table.field(options.settings.bits)));
  per_ = numbers_->add_choice(table.field(options.settings.per));
  delta_ = numbers_->add(make_number_control(table.field(options.settings.delta)));
  connect(quantizer_, &QComboBox::currentTextChanged, this, [this](const QString& text) {
    const auto named = std::ranges::find(kGridNames, lower_case(text.trimmed().toStdString()));
    bits_->setEnabled(GridSpec{static_cast<GridKind>(named - kGridNames.begin())}.takes_bits());
    Q_EMIT edited();
  });
  connect(per_, &QComboBox::currentIndexChanged, this, &EstimatorChoice::edited);
  connect(bits_, &NumberControl::edited, this, &EstimatorChoice::edited);
  connect(delta_, &NumberControl::edited, this, &EstimatorChoice::edited);
  connect(list_, &PickList::edited, this, &EstimatorChoice::edited);
  connect(formulas_, &FormulaEditor::edited, this, &EstimatorChoice::edited);
}

QWidget* EstimatorChoice::list() const {
  return list_;
}

QWidget* EstimatorChoice::formulas() const {
  return formulas_;
}

void EstimatorChoice::bind(Bindings& bindings, const SteOptions& options, const Usual& usual,
                           bool runs_on_request) const {
  bindings.add(bindings.field(options.settings.quantizer), quantizer_);
  bindings.add(bindings.field(options.settings.bits), bits_);
  bindings.add(bindings.field(options.settings.per), per_);
  bindings.add(bindings.field(options.settings.delta), delta_);
  formulas_->bind(bindings, options, runs_on_request);
  const auto pick = [this](const Words& names) {
    Words built_in;
    for (const std::string& name : names)
      std::ranges::copy(names_selected_by(name), std::back_inserter(built_in));
    if (built_in.empty() && !names.empty() && formulas_->is_empty()) throw Error("no such estimator");
    list_->pick(built_in);
  };
  Binding& picked =
      bindings.add(bindings.field(options.estimators), [this] { return list_->picked(); }, pick);
  picked.for_field = [this] {
    if (list_->picked().empty() && formulas_->is_empty()) throw Error("Choose at least one estimator.");
    return list_->picked();
  };
  picked.implied = [usual, formula = bindings.field(options.formulas).name](const PageSettings& settings) {
    return settings.contains(formula) && !settings.at(formula).empty()
               ? Words()
               : names_of(usual ? usual(settings) : parse_estimators({}));
  };
}

}  // namespace quantscope::ui
