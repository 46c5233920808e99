#include "ui/widgets/option_form.h"

#include <QComboBox>
#include <QDoubleSpinBox>
#include <QFormLayout>
#include <cfloat>

#include "ui/models/qt_text.h"

namespace quantscope::ui {
namespace {

// Shows 0.001 and 20 alike in their shortest form, and takes a decimal point or comma.
class RealSpinBox final : public QDoubleSpinBox {
 public:
  RealSpinBox() {
    setDecimals(40);
    setRange(-FLT_MAX, FLT_MAX);
    setStepType(AdaptiveDecimalStepType);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    setMinimumWidth(72);
  }

  [[nodiscard]] QString textFromValue(double value) const override { return QString::number(value, 'g', 7); }
  [[nodiscard]] double valueFromText(const QString& text) const override { return parse(text).value_or(0); }
  QValidator::State validate(QString& text, int& /*position*/) const override {
    return parse(text) ? QValidator::Acceptable : QValidator::Intermediate;
  }
  // Adaptive steps would never leave zero.
  void stepBy(int steps) override {
    if (value() == 0) {
      setValue(0.1 * steps);
    } else {
      QDoubleSpinBox::stepBy(steps);
    }
  }

 private:
  static std::optional<double> parse(const QString& text) {
    return parse_finite(text.trimmed().replace(',', '.').toStdString());
  }
};

}  // namespace

OptionForm::OptionForm() {
  auto* form = new QFormLayout(this);
  form->setContentsMargins(0, 0, 0, 0);
  form->setFieldGrowthPolicy(QFormLayout::AllNonFixedFieldsGrow);
}

void OptionForm::show_options(const std::vector<OptionInfo>& options, const OptionValues& values) {
  auto* form = static_cast<QFormLayout*>(layout());
  while (form->rowCount() > 0) form->removeRow(0);
  values_.clear();
  QWidget* previous = this;
  for (const OptionInfo& option : options) {
    values_[option.key] = values.contains(option.key) ? values.at(option.key) : option.fallback;
    QWidget* control = option.number == OptionInfo::Number::real ? make_real(option) : make_choice(option);
    control->setObjectName(qt_text(option.key));
    control->setToolTip(tooltip_text(qt_text(option.help)));
    form->addRow(qt_text(option.label), control);
    control->show();
    // Later controls would otherwise come last in the whole window's order.
    setFocusPolicy(Qt::TabFocus);
    setTabOrder(previous, control);
    setFocusPolicy(Qt::NoFocus);
    previous = control;
  }
}

QWidget* OptionForm::make_choice(const OptionInfo& option) {
  auto* box = new QComboBox;
  for (const std::string& word : option.words) box->addItem(qt_text(word));
  if (option.number == OptionInfo::Number::whole) {
    const bool has_own_numbers = !option.words.empty() && parse_count(option.words.back());
    for (int size = 16; size <= 4096 && !has_own_numbers; size *= 2) box->addItem(QString::number(size));
  }
  if (option.number != OptionInfo::Number::none) {
    box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    box->setEditable(true);
    box->setCompleter(nullptr);
    box->setInsertPolicy(QComboBox::NoInsert);
    box->setMaxVisibleItems(16);
  }
  const QString value = qt_text(values_[option.key]);
  box->setCurrentIndex(box->findText(value));
  box->setCurrentText(value);
  connect(box, &QComboBox::currentTextChanged, this,
          [this, key = option.key](const QString& text) { set_value(key, text); });
  return box;
}

QWidget* OptionForm::make_real(const OptionInfo& option) {
  auto* box = new RealSpinBox;
  box->setValue(parse_finite(values_[option.key]).value_or(0));
  connect(box, &QDoubleSpinBox::valueChanged, this,
          [this, box, key = option.key](double value) { set_value(key, box->textFromValue(value)); });
  return box;
}

void OptionForm::set_value(const std::string& key, const QString& value) {
  values_[key] = value.trimmed().toStdString();
  Q_EMIT edited();
}

}  // namespace quantscope::ui
